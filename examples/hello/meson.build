hello_exe = executable('hello', 'main.c', gen_server.process('hello.def'), dependencies: entdef_dep)
