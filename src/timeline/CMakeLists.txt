gpudoctor_library(timeline
  SOURCES accounts.cpp cores.cpp durations.cpp gpu_queues.cpp host_activity.cpp host_sampler.cpp
          periods.cpp process_timeline.cpp reader.cpp replay.cpp steps.cpp summary.cpp
          typical_step.cpp
  PUBLIC gpudoctor_channel gpudoctor_stacks gpudoctor_supervisor)
