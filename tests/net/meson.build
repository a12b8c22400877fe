if not is_variable('hello_exe')
  subdir_done()
endif

test(
  'hello',
  python,
  args: ['-B', files('hello_test.py'), hello_exe],
  protocol: 'tap',
  timeout: 120,
)

if is_variable('skirmish_server_exe')
  net_programs = {
    'enet': [files('link.def'), demo_dep],
    'crowd': [files('link.def'), demo_dep],
    'compare': [skirmish_def, demo_dep],
  }
  foreach name, parts : net_programs
    test(
      'net-' + name,
      executable(
        name + '_test',
        name + '_test.c',
        gen_server.process(parts[0]),
        c_args: demo_args,
        dependencies: [check_main_dep, parts[1]],
      ),
      env: check_env,
      protocol: 'tap',
      timeout: 600,
    )
  endforeach

  test(
    'net-demo',
    python,
    args: ['-B', files('demo_test.py'), skirmish_server_exe, entdef_exe],
    depends: skirmish_client_exe,
    protocol: 'tap',
    timeout: 600,
  )
endif

if nats_dep.found()
  test(
    'net-nats',
    python,
    args: [
      '-B',
      files('with_nats.py'),
      executable(
        'nats_test',
        'nats_test.c',
        c_args: '-D_POSIX_C_SOURCE=200809L',
        dependencies: [mesh_dep, entdef_nats_dep],
      ),
    ],
    env: check_env,
    protocol: 'tap',
    timeout: 900,
  )
endif

if is_variable('bazaar_server_exe')
  puppet_exe = executable('puppet', 'puppet.c', gen_client.process(bazaar_def), dependencies: demo_dep)
  test(
    'net-bazaar',
    python,
    args: ['-B', files('bazaar_test.py'), bazaar_server_exe, puppet_exe],
    depends: bazaar_bot_exe,
    protocol: 'tap',
    suite: 'long',
    timeout: 900,
  )
endif
