/* Runs each case of cases.py in a new interpreter, and tests the host's side of the Python binding.
 * Objects come straight from malloc, where AddressSanitizer watches them. */
#include <entdef/python.h>

#include "host.h"
#include "mesh.h"

static void *resize(void *context, void *memory, size_t size)
{
    (void)context;
    if (!host_grants())
        return nullptr;
    host.blocks += !memory;
    return realloc(memory, size ? size : 1);
}

static void *allocate(void *context, size_t size)
{
    return resize(context, nullptr, size);
}

static void *allocate_zeroed(void *context, size_t count, size_t size)
{
    void *memory = allocate(context, count * size);
    return memory ? memset(memory, 0, count * size) : nullptr;
}

static void release(void *context, void *memory)
{
    (void)context;
    host.blocks -= memory != nullptr;
    free(memory);
}

void language_close()
{
    ent_python_close(host.rig->world);
}

ent_status language_open(const ent_script_def *def)
{
    return ent_python_open(def);
}

static PyObject *command(PyObject *self, PyObject *const *arguments, Py_ssize_t count)
{
    (void)self;
    return PyUnicode_FromString(host_command(
        PyUnicode_AsUTF8(arguments[0]), count > 1 ? ent_python_to_entity(arguments[1]) : nullptr,
        count > 2 ? PyLong_AsLong(arguments[2]) : 0));
}

/* Takes over the value. */
static void set_builtin(const char *name, PyObject *value)
{
    ck_assert_ptr_nonnull(value);
    ck_assert_int_eq(PyDict_SetItemString(PyEval_GetBuiltins(), name, value), 0);
    Py_DECREF(value);
}

static void run(const char *code)
{
    ck_assert_int_eq(PyRun_SimpleString(code), 0);
}

static ent_script_def start()
{
    static PyMethodDef method = {"host", (PyCFunction)(void (*)())command, METH_FASTCALL, nullptr};
    PyMemAllocatorEx allocator = {nullptr, allocate, allocate_zeroed, resize, release};
    PyConfig config;
    host_start();
    PyMem_SetAllocator(PYMEM_DOMAIN_MEM, &allocator);
    PyMem_SetAllocator(PYMEM_DOMAIN_OBJ, &allocator);
    PyConfig_InitIsolatedConfig(&config);
    config.site_import = config.write_bytecode = 0;
    /* Without a name, it would take the library of whichever python3 is on the PATH. */
    PyConfig_SetString(&config, &config.program_name, L"./script_python_test");
    ck_assert(!PyStatus_Exception(Py_InitializeFromConfig(&config)));
    PyConfig_Clear(&config);
    set_builtin("host", PyCFunction_New(&method, nullptr));
    return host_def();
}

/* Odd cases end the world first, and even ones the interpreter. */
static void stop(int order)
{
    ck_assert_ptr_null(PyErr_Occurred());
    if (order % 2)
        host_stop();
    ck_assert_int_eq(Py_FinalizeEx(), 0);
    if (host.rig)
        ent_entity_destroy(rig_create(host.rig, "Wolf"));
    host_stop();
}

START_TEST(python_case)
{
    ent_script_def def = start();
    ck_assert_ok(ent_python_open(&def));
    set_builtin("case", PyUnicode_FromString(host_case(_i)));
    run("import sys; sys.path.insert(0, '.'); import cases; getattr(cases, 'test_' + case)()");
    stop(_i);
}
END_TEST

START_TEST(a_script_reloads_prefabs)
{
    ent_script_def def = start();
    rig *game = rig_start("@entity Wolf { hp: u8 = 4 }");
    ent_bytes good =
        rig_prefabs(game, "@entity Wolf { hp: u8 = 5 }\n@entity Winter(Wolf) { hp = 9 }");
    ent_bytes bad = rig_prefabs(game, "@entity Wolf { hp: u16 }");
    def.world = game->world;
    ck_assert_ok(ent_python_open(&def));
    set_builtin("good", PyBytes_FromStringAndSize((const char *)good.data, good.size));
    set_builtin("bad", PyBytes_FromStringAndSize((const char *)bad.data, bad.size));
    run("import menagerie as game; wolf = game.create('Wolf')\n"
        "try: game.reload(bad)\n"
        "except ValueError as error: said = str(error)\n"
        "assert 'Wolf.hp has another type' in said\n"
        "assert game.reload(good, [game.Wolf]) == 1 and wolf.hp == 5\n"
        "winter = game.create('Winter')\n"
        "assert winter.hp == 9 and game.type_name(winter) == 'Winter'\n"
        "assert isinstance(winter, game.Wolf) and game.all('Winter') == [winter]");
    rig_stop(game);
    stop(0);
}
END_TEST

START_TEST(a_script_places_cells_and_hears_of_them)
{
    ent_script_def def = start();
    mesh *net = mesh_start();
    def.world = net->nodes[BASE].world;
    ck_assert_ok(ent_python_open(&def));
    run("import menagerie as game; heard = []\n"
        "game.on('Hero', 'depart')(lambda hero: heard.append('depart'))\n"
        "game.on(None, 'cell_gone')(lambda hero, why: heard.append(why))\n"
        "@game.on_returned(game.Hero, 'cell', 'pay')\n"
        "def refund(sender, why, called, n): heard.append((sender, why, game.id(called), n))\n"
        "hero = game.create('Hero')\n"
        "game.cell(game.ref(1 << 49, 'Hero')).pay(7)\n"
        "game.set_ghosts(hero, [3]); game.migrate(hero, 2)");
    mesh_play(net, 5);
    ck_assert(ent_entity_is_ghost(ent_world_next(net->nodes[EAST].world, nullptr, nullptr)));
    run("assert game.is_ghost(hero) and game.process(hero, 'cell') == 2\n"
        "game.destroy_cell(hero)");
    mesh_play(net, 5);
    run("assert heard == ['depart', (None, 'not_found', 1 << 49, 7), None], heard");
    mesh_stop(net);
    stop(0);
}
END_TEST

START_TEST(the_host_opens_worlds_and_passes_entities)
{
    ent_script_def def = start(), second = def;
    ent_entity *wolf = rig_create(host.rig, "Wolf");
    ck_assert_ptr_null(ent_python_from_entity(wolf));
    ck_assert(PyErr_ExceptionMatches(PyExc_ReferenceError));
    ck_assert_ok(ent_python_open(&def));
    ck_assert(PyErr_ExceptionMatches(PyExc_ReferenceError));
    PyErr_Clear();
    ck_assert_status(ent_python_open(&def), ENT_ERR_DUPLICATE);
    second.world = ent_world_create(&(ent_world_def){.schema = host.rig->schema});
    second.module = "sys";
    ck_assert_status(ent_python_open(&second), ENT_ERR_DUPLICATE);
    second.module = nullptr;
    ck_assert_ok(ent_python_open(&second));

    PyObject *object = ent_python_from_entity(wolf);
    ck_assert_ptr_eq(ent_python_to_entity(object), wolf);
    ck_assert_ptr_null(ent_python_to_entity(Py_None));
    set_builtin("wolf", object);
    set_builtin("nobody", ent_python_from_entity(nullptr));
    run("import sys; sys.path.insert(0, '.'); import test as second; from cases import raises\n"
        "twin, sample = second.create('Wolf', at=(1, 2, 3)), second.create('Sample')\n"
        "assert second.id(twin) == 1 and twin != wolf and nobody is None\n"
        "wolf.at = twin.at\n"
        "with raises(ValueError, 'another world'): sample.who = wolf\n"
        "import menagerie\n"
        "@menagerie.on('Wolf', 'destroy')\n"
        "def mourn(self): self.Health.hp = 7");
    ent_world_destroy(second.world);
    run("with raises(ReferenceError, 'closed'): twin.at\n"
        "assert wolf.at.z == 3 and 'test' not in sys.modules");

    /* Hooks take the GIL for themselves, as does the world's end. */
    PyThreadState *thread = PyEval_SaveThread();
    ck_assert_ok(ent_entity_destroy(wolf));
    ck_assert_double_eq(number_of(wolf, "Health.hp"), 7);
    host_stop();
    PyEval_RestoreThread(thread);
    stop(0);
}
END_TEST

/* Those in between are CPython's own, as it compiles the prelude. */
START_TEST(opening_survives_its_first_and_last_allocations_failing)
{
    ent_script_def def = start();
    for (int i = 0; i < 2; i++) {
        host_command("fail", nullptr, -1000000000);
        ck_assert_ok(ent_python_open(&def));
        language_close();
    }
    long total = (long)host.calls, failures = 0;
    for (long nth = 1; nth < total; nth = nth == 100 ? total - 400 : nth + (nth < 100 ? 1 : 5)) {
        host_command("fail", nullptr, -nth);
        ent_status status = ent_python_open(&def);
        bool has_failed = *host_command("fail", nullptr, 0);
        ck_assert(!status || (status == ENT_ERR_MEMORY && has_failed));
        ck_assert_int_eq(!status, !!PyDict_GetItemString(PyImport_GetModuleDict(), "menagerie"));
        failures += status != ENT_OK;
        language_close();
    }
    ck_assert_int_gt(failures, 100);
    stop(0);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = host_suite("cases.py", "def test_", python_case);
    TCase *cases = tcase_create("host");
    tcase_add_test(cases, the_host_opens_worlds_and_passes_entities);
    tcase_add_test(cases, a_script_places_cells_and_hears_of_them);
    tcase_add_test(cases, a_script_reloads_prefabs);
    tcase_add_test(cases, opening_survives_its_first_and_last_allocations_failing);
    suite_add_tcase(suite, cases);
    return suite;
}
