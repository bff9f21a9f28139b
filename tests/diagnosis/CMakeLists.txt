gpudoctor_test(diagnosis_test
  SOURCES cases_test.cpp ranking_test.cpp remedies_test.cpp suspects_test.cpp
  LINK gpudoctor_diagnosis gpudoctor_logs gpudoctor_report)
