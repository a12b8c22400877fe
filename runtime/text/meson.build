# Not a module: these are compiled into the JSON library, and into the compiler.
text_sources = files('edit_distance.c', 'number.c', 'transcode.c')

# iconv is part of glibc and musl, and a library of its own elsewhere.
iconv_dep = dependency('iconv', required: false)
text_args = iconv_dep.found() ? [] : ['-DENT_WITHOUT_ICONV']
