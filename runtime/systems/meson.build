entdef_systems_sources = files('access.c', 'part_list.c', 'query.c', 'schedule.c')
modules += {'systems': {'summary': 'queries and schedules', 'sources': entdef_systems_sources}}
