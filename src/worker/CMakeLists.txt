# What the worker and its parent say to each other. It holds nothing of the driver.
gpudoctor_library(worker_protocol
  SOURCES protocol.cpp
  PUBLIC gpudoctor_model)

gpudoctor_program(gpudoctor-worker
  SOURCES bandwidth.cpp context.cpp cuda_job.cpp hold_job.cpp main.cpp nvml_job.cpp nvml_reader.cpp
          parent.cpp self_test.cpp
  PRIVATE gpudoctor_driver gpudoctor_worker_protocol Threads::Threads)
