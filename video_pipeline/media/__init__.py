"""Pictures and video: fitting, rendering, verifying and captioning."""
