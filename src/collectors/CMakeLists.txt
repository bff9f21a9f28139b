gpudoctor_library(collectors
  SOURCES collector.cpp failed_start.cpp other_processes.cpp program_output.cpp
  PUBLIC gpudoctor_logs gpudoctor_probe gpudoctor_supervisor)
