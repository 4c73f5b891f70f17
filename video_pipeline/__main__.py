from video_pipeline.cli.main import main

main()
