file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
gpudoctor_library(diagnosis SOURCES ${sources} PUBLIC gpudoctor_model)
file(GLOB remedies CONFIGURE_DEPENDS remedies/*.ini)
gpudoctor_embed(gpudoctor_diagnosis gpudoctor::diagnosis::remedy_files ${remedies})
