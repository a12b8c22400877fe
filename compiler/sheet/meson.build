# libcsv has no pkg-config file. A cross build without it makes a front end that reads no sheet.
csv_dep = cc.find_library(
  'csv',
  has_headers: 'csv.h',
  required: meson.is_cross_build() ? get_option('compiler') : builds_compiler,
)
front_end_sources += files('cells.c', 'numbers.c', 'sheet.c')
compiler_sources += files('write.c')
