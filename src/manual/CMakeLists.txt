gpudoctor_library(manual SOURCES pages.cpp terminal_text.cpp PUBLIC gpudoctor_model)

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/causes/*.md)
gpudoctor_embed(gpudoctor_manual gpudoctor::manual::cause_pages ${pages})
gpudoctor_embed(gpudoctor_manual gpudoctor::manual::scenario_index scenarios.ini)
