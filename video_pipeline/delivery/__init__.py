"""From complete videos to the manifest and the ad platforms' feeds."""
