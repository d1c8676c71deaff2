# What find_package(waitref) reads. It gives waitref::waitref, the shared library, and
# waitref::static. Paths are found from this file's own, so the installation may be moved.

include("${CMAKE_CURRENT_LIST_DIR}/waitref-installation.cmake")

# The real path serves where a link leads here, as /lib leads to /usr/lib. The last choice serves
# where the libraries have moved without the header.
get_filename_component(_waitref_lib "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
get_filename_component(_waitref_real_lib "${_waitref_lib}" REALPATH)
foreach(_waitref_choice
        "${_waitref_lib}/${_waitref_lib_to_include}"
        "${_waitref_real_lib}/${_waitref_lib_to_include}"
        "${_waitref_installed_include}")
  get_filename_component(_waitref_include "${_waitref_choice}" ABSOLUTE)
  if(EXISTS "${_waitref_include}/waitref.h")
    break()
  endif()
endforeach()

if(NOT EXISTS "${_waitref_include}/waitref.h")
  set(waitref_FOUND FALSE)
  set(waitref_NOT_FOUND_MESSAGE
      "waitref.h is neither in ${_waitref_lib}/${_waitref_lib_to_include} nor in ${_waitref_include}")
elseif(NOT TARGET waitref::waitref)
  add_library(waitref::waitref SHARED IMPORTED)
  set_target_properties(waitref::waitref PROPERTIES
    IMPORTED_LOCATION "${_waitref_lib}/${_waitref_shared}"
    IMPORTED_SONAME "${_waitref_soname}"
    INTERFACE_INCLUDE_DIRECTORIES "${_waitref_include}")

  separate_arguments(_waitref_private_libs UNIX_COMMAND "${_waitref_private_libs}")
  add_library(waitref::static STATIC IMPORTED)
  set_target_properties(waitref::static PROPERTIES
    IMPORTED_LOCATION "${_waitref_lib}/libwaitref.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_waitref_include}"
    INTERFACE_LINK_LIBRARIES "${_waitref_private_libs}")
endif()
