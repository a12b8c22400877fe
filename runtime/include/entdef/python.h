/* A world for scripts in an embedded CPython, 3.11 or later. Link libentdef-python.
 *
 * Call these in the main interpreter, with the GIL held. Handlers and hooks take the GIL for
 * themselves, so a tick needs none; but the world still belongs to one thread at a time. */
#ifndef ENTDEF_PYTHON_H
#define ENTDEF_PYTHON_H

#include <Python.h>

#include <entdef/script.h>

ENT_BEGIN_DECLS

/* Puts the world's module where `import` finds it. The world may then be destroyed before or after
 * Py_FinalizeEx. What the module needs comes from PyMem_Malloc. It leaves no exception set.
 * ENT_ERR_DUPLICATE when the world is open already, or a module of that name has been imported;
 * ENT_ERR_STATE before Py_Initialize; ENT_ERR_NOT_FOUND when Python lacks its standard library. */
ENT_API ent_status ent_python_open(const ent_script_def *def);

/* Removes the module with its handlers and hooks, as destroying the world does. Whatever scripts
 * have kept of it raises an error from then on. It does nothing if the world is not open. */
ENT_API void ent_python_close(ent_world *world);

/* A new reference to the entity, or to None for NULL. It is NULL, with an exception set, when out
 * of memory or when the entity's world is not open. */
ENT_API PyObject *ent_python_from_entity(const ent_entity *entity);

/* The entity that the object is; NULL, with no exception, for one that is gone or anything else. */
ENT_API ent_entity *ent_python_to_entity(PyObject *object);

ENT_END_DECLS

#endif
