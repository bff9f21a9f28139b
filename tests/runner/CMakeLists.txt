gpudoctor_test(runner_test
  SOURCES collectors_test.cpp reruns_test.cpp
  LINK gpudoctor_diagnosis gpudoctor_runner)
