# What a game's client takes, in place of the libraries: see docs/clients.
subdir('entdef')

# The runtime alone, for C#. It is loaded by a program that has no sanitizer.
unity_plugin = shared_library(
  'entdef-client',
  amalgamation['entdef_client'],
  c_args: host_machine.system() == 'windows' ? '-DENT_API=__declspec(dllexport)' : [],
  name_prefix: host_machine.system() == 'windows' ? '' : [],
  gnu_symbol_visibility: 'hidden',
  override_options: ['c_std=c11', 'b_sanitize=none', 'optimization=2', 'debug=false'],
  build_by_default: false,
)
unity_sources = files(
  'unity/Runtime/Client.cs',
  'unity/Runtime/Codecs.cs',
  'unity/Runtime/Containers.cs',
  'unity/Runtime/EntdefException.cs',
  'unity/Runtime/Entity.cs',
  'unity/Runtime/Listeners.cs',
  'unity/Runtime/Native.cs',
  'unity/Runtime/PlainCodecs.cs',
  'unity/Runtime/Schema.cs',
  'unity/Runtime/TextCache.cs',
  'unity/Runtime/Vectors.cs',
  'unity/Runtime/WebSocketConnection.cs',
)
unity_package = custom_target(
  'unity-package',
  input: [amalgamation['entdef_client'], unity_plugin],
  output: 'org.entdef.client',
  command: [python, files('pack.py'), 'unity', '@OUTPUT@', '@INPUT@'],
  depend_files: [unity_sources, 'unity/package.json', 'unity/Runtime/Entdef.asmdef'],
  build_by_default: get_option('web').enabled(),
)

if get_option('web').enabled()
  tsc = find_program('tsc', native: true)
  wasm = custom_target(
    input: amalgamation['entdef_client'][0],
    output: 'entdef.wasm',
    command: [python, files('pack.py'), 'wasm', '@OUTPUT@', '@INPUT@', find_program('clang-22', 'clang', native: true)],
    depends: amalgamated_header,
    depend_files: 'web/src/memory.ts',
  )
  npm_package = custom_target(
    'npm-package',
    input: wasm,
    output: 'npm',
    command: [python, files('pack.py'), 'npm', '@OUTPUT@', '@INPUT@', tsc],
    depend_files: files(
      'web/package.json',
      'web/src/client.ts',
      'web/src/codecs.ts',
      'web/src/connection.ts',
      'web/src/containers.ts',
      'web/src/entity.ts',
      'web/src/errors.ts',
      'web/src/index.ts',
      'web/src/memory.ts',
      'web/tsconfig.json',
    ),
    build_by_default: true,
  )
endif
