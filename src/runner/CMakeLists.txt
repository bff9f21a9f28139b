gpudoctor_library(runner
  SOURCES other_processes.cpp profiles.cpp program_output.cpp run.cpp target_device.cpp
  PUBLIC gpudoctor_logs gpudoctor_probe gpudoctor_supervisor)
