# The amalgamation. It is in a folder of this name so that generated code finds <entdef/entdef.h>.
amalgamated_headers = files('../../runtime/include/entdef/entdef.h', '../../runtime/include/entdef/client.h')
amalgamate = [python, files('../../tools/amalgamate.py'), '@OUTPUT@', '@DEPFILE@', '@INPUT@']
amalgamated_header = custom_target(
  input: amalgamated_headers,
  output: 'entdef.h',
  depfile: 'entdef.h.d',
  command: amalgamate,
  install: installs,
  install_dir: get_option('datadir') / 'entdef/amalgamation/entdef',
)
amalgamation = {}
foreach name, sources : {'entdef': entdef_sources, 'entdef_client': entdef_client_sources}
  amalgamation += {name: [custom_target(
    input: [amalgamated_headers, sources, modules['client']['sources']],
    output: name + '.c',
    depfile: name + '.c.d',
    command: amalgamate,
    install: installs,
    install_dir: get_option('datadir') / 'entdef/amalgamation/entdef',
  ), amalgamated_header]}
endforeach
