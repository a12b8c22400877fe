test('servers', python, args: ['-B', files('servers_test.py'), entdef_exe], protocol: 'tap', timeout: 600)
