hunt_programs = {}
foreach language : ['lua', 'python']
  if is_variable('entdef_@0@_dep'.format(language))
    hunt_programs += {language: executable(
      'hunt-' + language,
      language + '_main.c',
      'server.c',
      gen_server.process('hunt.def'),
      dependencies: get_variable('entdef_@0@_dep'.format(language)),
    )}
  endif
endforeach
