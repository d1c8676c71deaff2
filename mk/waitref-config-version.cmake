# Tells find_package(waitref VERSION) whether this installation will do. A later release serves a
# program written for an earlier one with the same first number, as the library's soname says.

include("${CMAKE_CURRENT_LIST_DIR}/waitref-installation.cmake")

set(PACKAGE_VERSION "${_waitref_version}")
string(REGEX MATCH "^[0-9]+" _waitref_major "${PACKAGE_VERSION}")

if(PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE FALSE)
elseif(PACKAGE_FIND_VERSION_RANGE)
  if(PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION_MAX OR
     (PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION_MAX AND
      PACKAGE_FIND_VERSION_RANGE_MAX STREQUAL "INCLUDE"))
    set(PACKAGE_VERSION_COMPATIBLE TRUE)
  endif()
elseif(PACKAGE_FIND_VERSION_MAJOR EQUAL _waitref_major)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
  if(PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION)
    set(PACKAGE_VERSION_EXACT TRUE)
  endif()
endif()

if(CMAKE_SIZEOF_VOID_P AND NOT CMAKE_SIZEOF_VOID_P EQUAL _waitref_pointer_bytes)
  set(PACKAGE_VERSION "${PACKAGE_VERSION} (for ${_waitref_pointer_bytes}-byte pointers)")
  set(PACKAGE_VERSION_UNSUITABLE TRUE)
endif()
