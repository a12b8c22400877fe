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
