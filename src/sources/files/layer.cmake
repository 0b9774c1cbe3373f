add_layer(sources/files USES base model sources/common sources/decode)
embed_folder(sources_files DemoFolder "${PROJECT_SOURCE_DIR}/data/demo")
