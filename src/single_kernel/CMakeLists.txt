gpudoctor_library(single_kernel
  SOURCES contents.cpp element.cpp launch_hints.cpp npy.cpp signature.cpp task.cpp tokens.cpp
  PUBLIC gpudoctor_expression gpudoctor_model
  PRIVATE PkgConfig::libdw)
