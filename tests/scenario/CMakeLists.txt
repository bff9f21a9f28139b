find_package(rapidcheck REQUIRED)
gpudoctor_test(scenario_test
  SOURCES expression_test.cpp single_kernel_test.cpp readers_property_test.cpp
  LINK gpudoctor_diagnosis gpudoctor_scenario rapidcheck)
