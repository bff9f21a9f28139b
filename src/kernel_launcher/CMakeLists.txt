gpudoctor_program(gpudoctor-kernel
  SOURCES buffer.cpp compile.cpp kernel.cpp launch.cpp main.cpp nvcc.cpp nvrtc.cpp
  PRIVATE gpudoctor_driver gpudoctor_single_kernel)
gpudoctor_expose_headers(gpudoctor-kernel PRIVATE)
# NVRTC is loaded at run time, so the linker records no folder for it.
set_property(TARGET gpudoctor-kernel APPEND PROPERTY
             INSTALL_RPATH ${toolkit_libraries} /usr/local/cuda/lib64)
target_link_options(gpudoctor-kernel PRIVATE LINKER:--disable-new-dtags)
