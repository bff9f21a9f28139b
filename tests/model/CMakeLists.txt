gpudoctor_test(model_test SOURCES text_test.cpp units_test.cpp LINK gpudoctor_model)

find_path(GPUDOCTOR_CUDA_TYPES_DIR driver_types.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
add_test(NAME error_codes
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/error_codes_test.py
                 $<TARGET_FILE:gpudoctor> ${GPUDOCTOR_CUDA_TYPES_DIR})
