file(GLOB rules CONFIGURE_DEPENDS rules/*.cpp)
gpudoctor_library(diagnosis
  SOURCES advice.cpp clues.cpp diagnose.cpp durations.cpp fault.cpp inquiry.cpp job.cpp memory_breakdown.cpp
          padding_results.cpp precedence.cpp ranking.cpp refusal.cpp setup.cpp values.cpp
          waiting_ranks.cpp weight.cpp ${rules}
  PUBLIC gpudoctor_model)
