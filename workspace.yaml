load_from:
  - python_module:
      module_name: video_pipeline.definitions
      location_name: video_pipeline
