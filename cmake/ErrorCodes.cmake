# Writes a header with one constant for each error in the catalogue, for code that includes no CUDA
# header. CUDA_ERROR_OUT_OF_MEMORY becomes code::out_of_memory. An error that only the runtime has,
# such as cudaErrorInvalidConfiguration, becomes code::invalid_configuration.
function(gpudoctor_error_codes target catalogue header)
  file(READ ${catalogue} text)
  string(REGEX MATCHALL "\n[0-9]+\t[^\t]+\t[^\t]+\t[^\t]+" rows "${text}")
  set(constants "")
  foreach(row IN LISTS rows)
    string(REGEX MATCH "([0-9]+)\t[^\t]+\t(cudaError)?([^\t]+)\t(CUDA_ERROR_)?(.+)" _ "${row}")
    set(number ${CMAKE_MATCH_1})
    set(name ${CMAKE_MATCH_5})
    if(name STREQUAL "-")
      string(REGEX REPLACE "([a-z])([A-Z])" "\\1_\\2" name ${CMAKE_MATCH_3})
    endif()
    string(TOLOWER ${name} name)
    string(APPEND constants "inline constexpr int ${name} = ${number};\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${header} CONTENT
       "#pragma once\n\nnamespace gpudoctor::code {\n${constants}}\n")
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
