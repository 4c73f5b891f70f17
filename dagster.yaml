telemetry:
  enabled: false

# No sign-up dialog on the first visit.
nux:
  enabled: false
