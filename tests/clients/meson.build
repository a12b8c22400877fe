test('clients-flat', executable('flat_test', 'flat_test.c', dependencies: rig_dep), env: check_env, protocol: 'tap')

if 'enet' not in modules or 'websocket' not in modules
  subdir_done()
endif

town_samples = custom_target(
  output: ['town.def', 'first_server.c', 'first_client.c'],
  command: [python, files('samples.py'), '@OUTPUT@'],
  depend_files: files('../../docs/clients/c.md', '../../docs/clients/first.md'),
)
town_deps = [entdef_enet_dep, entdef_websocket_dep]
town_args = [
  entdef_exe,
  town_samples[0],
  executable('town', 'town.c', gen_server.process(town_samples[0]), c_args: '-D_POSIX_C_SOURCE=200809L', dependencies: town_deps),
  executable('first-server', town_samples[1], gen_server.process(town_samples[0]), dependencies: town_deps),
  executable('first-client', town_samples[2], gen_client.process(town_samples[0]), dependencies: entdef_enet_dep),
]
test(
  'clients-hosts',
  python,
  args: ['-B', files('hosts_test.py'), town_args],
  env: consumer_env,
  protocol: 'tap',
  timeout: 300,
)

if not is_variable('npm_package')
  subdir_done()
endif

kits_env = environment({
  'ENTDEF_NPM': npm_package.full_path(),
  'ENTDEF_UNITY': unity_package.full_path(),
  'ENTDEF_TSC': tsc.full_path(),
})
kits_env.prepend('PYTHONPATH', meson.current_source_dir() / '../emit')
recorder_exe = executable('recorder', 'recorder.c', 'transcript.c', dependencies: [front_end_dep, entdef_sim_dep])
kits_env.set('ENTDEF_RECORDER', recorder_exe.full_path())

test(
  'clients-kits',
  python,
  args: ['-B', files('kits_test.py'), town_args],
  depends: [npm_package, unity_package, recorder_exe],
  env: kits_env,
  protocol: 'tap',
  timeout: 600,
)

test(
  'clients-recordings',
  python,
  args: ['-B', files('recordings_test.py'), entdef_exe, recorder_exe],
  depends: [npm_package, unity_package],
  env: kits_env,
  protocol: 'tap',
  timeout: 600,
  priority: 1,
)

if is_variable('web_site')
  test(
    'clients-demo',
    python,
    args: ['-B', files('demo_test.py'), entdef_exe, meson.project_build_root() / 'examples/web'],
    depends: [web_server_exe, web_site],
    env: kits_env,
    protocol: 'tap',
    timeout: 600,
  )
endif
