gpudoctor_library(supervisor
  SOURCES call_site.cpp caveats.cpp child.cpp descriptor.cpp executable.cpp listener.cpp observations.cpp
          recorded_process.cpp relay.cpp signals.cpp kernel_timer.cpp supervisor.cpp symbols.cpp
          translation.cpp
  PUBLIC gpudoctor_model
  PRIVATE gpudoctor_channel PkgConfig::libdw)
