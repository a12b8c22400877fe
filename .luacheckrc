std = "lua54"
files["editors/neovim"] = {std = "luajit", globals = {"vim"}}
files["tests/designer"] = files["editors/neovim"]
files["tests/script"] = {read_globals = {"host"}}
