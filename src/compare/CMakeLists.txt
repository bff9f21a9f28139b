gpudoctor_library(compare
  SOURCES figures.cpp machines.cpp report_reader.cpp runs.cpp
  PUBLIC gpudoctor_model)
