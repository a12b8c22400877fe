/* Saving 10,000 heroes with libentdef-store, and with hand-written prepared statements on a table
 * of the same shape, with the same settings. A round inserts them all into an empty table, or
 * updates the position and hp of each, and the gold and bag of every tenth. */
#include "bench.h"
#include "hero.h"

#include <entdef/store.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct saver {
    const bench *options;
    char path[4200];
    uint32_t round;
    ent_world *world; /* these three are entdef's */
    ent_store *storage;
    heroes_hero **entities;
    sqlite3 *db; /* and these the hand-written one's */
    sqlite3_stmt *insert, *update, *update_rich;
    hero *heroes;
} saver;

static void remove_files(const saver *self)
{
    static const char *const suffixes[] = {"", "-lock", "-wal", "-shm"};
    char path[sizeof self->path + 8];
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        snprintf(path, sizeof path, "%s%s", self->path, suffixes[i]);
        unlink(path);
    }
}

/* ---- entdef ---- */

static void write_heroes(saver *self)
{
    for (uint32_t i = 0; i < BENCH_ENTITY_COUNT; i++)
        hero_write(self->entities[i], hero_at(i, self->round));
}

/* Adds the time on the world's thread to `pause`, and that of the write to `writing`. */
static void save(saver *self, elapsed *pause, elapsed *writing)
{
    ent_save *changes;
    elapsed start = stopwatch_start();
    require_ok(ent_world_tick(self->world), "tick");
    require_ok(ent_store_capture(self->storage, &changes), "save");
    stopwatch_stop(start, pause);
    start = stopwatch_start();
    ent_save_write(changes);
    stopwatch_stop(start, writing);
    start = stopwatch_start();
    require_ok(ent_store_finish(self->storage, changes), "save");
    stopwatch_stop(start, pause);
}

static void close_entdef(saver *self)
{
    require_ok(ent_store_close(self->storage), "save");
    ent_world_destroy(self->world);
}

static double insert_entdef(void *state)
{
    saver *self = state;
    ent_store_error error;
    close_entdef(self);
    remove_files(self);
    self->world = present(ent_world_create(&(ent_world_def){.schema = &heroes_schema}));
    self->storage = ent_store_open(&(ent_store_def){self->world, .location = self->path}, &error);
    if (!self->storage)
        die("%s", error.message);
    for (uint32_t i = 0; i < BENCH_ENTITY_COUNT; i++)
        self->entities[i] = present(heroes_hero_create(self->world));
    write_heroes(self);
    elapsed total = {}, start = stopwatch_start();
    for (uint32_t i = 0; i < BENCH_ENTITY_COUNT; i++)
        require_ok(ent_store_add(self->storage, heroes_hero_entity(self->entities[i])), "save");
    stopwatch_stop(start, &total);
    save(self, &total, &total);
    return total.cpu / BENCH_ENTITY_COUNT;
}

/* The first round of updates is the one that warms up. */
static void report_extra(const saver *self, const char *name, double value)
{
    if (self->round > 1)
        bench_report(self->options, name, value);
}

static double update_entdef(void *state)
{
    saver *self = state;
    elapsed pause = {}, writing = {};
    if (!self->storage)
        insert_entdef(self);
    self->round++;
    write_heroes(self);
    save(self, &pause, &writing);
    report_extra(self, "pause", pause.cpu);
    report_extra(self, "entdef_rate", BENCH_ENTITY_COUNT / (pause.wall + writing.wall));
    return (pause.cpu + writing.cpu) / BENCH_ENTITY_COUNT;
}

/* ---- By hand ---- */

static void execute(sqlite3 *db, const char *sql)
{
    if (sqlite3_exec(db, sql, nullptr, nullptr, nullptr))
        die("%s: %s", sql, sqlite3_errmsg(db));
}

static sqlite3_stmt *prepare(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, nullptr))
        die("%s: %s", sql, sqlite3_errmsg(db));
    return statement;
}

/* Each statement numbers its parameters alike, and takes as many as it needs. */
static void write_row(const saver *self, sqlite3_stmt *statement, uint32_t index)
{
    const hero *row = &self->heroes[index];
    char bag[BAG_SLOTS * 32];
    sqlite3_bind_int64(statement, 1, index + 1);
    sqlite3_bind_int(statement, 2, row->hp);
    sqlite3_bind_double(statement, 3, row->position.x);
    sqlite3_bind_double(statement, 4, row->position.y);
    sqlite3_bind_double(statement, 5, row->position.z);
    if (statement != self->update) {
        int size = 0;
        for (int i = 0; i < BAG_SLOTS; i++)
            size += sprintf(bag + size, "%c{\"item\":%u,\"count\":%u}", i ? ',' : '[',
                            row->bag[i].item, row->bag[i].count);
        bag[size++] = ']';
        sqlite3_bind_int64(statement, 6, row->gold);
        sqlite3_bind_text(statement, 7, bag, size, SQLITE_STATIC);
    }
    if (statement == self->insert) {
        sqlite3_bind_text(statement, 8, row->login, -1, SQLITE_STATIC);
        sqlite3_bind_int(statement, 9, row->level);
        sqlite3_bind_int64(statement, 10, row->xp);
    }
    if (sqlite3_step(statement) != SQLITE_DONE)
        die("%s", sqlite3_errmsg(self->db));
    sqlite3_reset(statement);
}

static elapsed write_rows(saver *self, sqlite3_stmt *usual, sqlite3_stmt *rich)
{
    for (uint32_t i = 0; i < BENCH_ENTITY_COUNT; i++)
        self->heroes[i] = hero_at(i, self->round);
    elapsed total = {}, start = stopwatch_start();
    execute(self->db, "BEGIN IMMEDIATE");
    for (uint32_t i = 0; i < BENCH_ENTITY_COUNT; i++)
        write_row(self, i % RICH_STRIDE ? usual : rich, i);
    execute(self->db, "COMMIT");
    stopwatch_stop(start, &total);
    return total;
}

static void close_hand(saver *self)
{
    sqlite3_finalize(self->insert);
    sqlite3_finalize(self->update);
    sqlite3_finalize(self->update_rich);
    sqlite3_close(self->db);
}

static double insert_hand(void *state)
{
    saver *self = state;
    close_hand(self);
    remove_files(self);
    if (sqlite3_open_v2(self->path, &self->db,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr))
        die("cannot open %s", self->path);
    execute(self->db,
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            "PRAGMA cache_size = -16384;"
            "CREATE TABLE heroes (id INTEGER PRIMARY KEY, hp INTEGER, x REAL, y REAL,"
            " z REAL, gold INTEGER, bag TEXT, login TEXT UNIQUE, level INTEGER, xp INTEGER)");
    self->insert = prepare(self->db, "INSERT INTO heroes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    self->update =
        prepare(self->db, "UPDATE heroes SET hp = ?2, x = ?3, y = ?4, z = ?5 WHERE id = ?1");
    self->update_rich = prepare(self->db, "UPDATE heroes SET hp = ?2, x = ?3, y = ?4, z = ?5,"
                                          " gold = ?6, bag = ?7 WHERE id = ?1");
    return write_rows(self, self->insert, self->insert).cpu / BENCH_ENTITY_COUNT;
}

static double update_hand(void *state)
{
    saver *self = state;
    if (!self->db)
        insert_hand(self);
    self->round++;
    elapsed total = write_rows(self, self->update, self->update_rich);
    report_extra(self, "hand_rate", BENCH_ENTITY_COUNT / total.wall);
    return total.cpu / BENCH_ENTITY_COUNT;
}

/* ---- The workload ---- */

static void require_same_rows(const saver *ours, const saver *theirs)
{
    sqlite3_stmt *attach = prepare(theirs->db, "ATTACH ? AS ours");
    sqlite3_bind_text(attach, 1, ours->path, -1, SQLITE_STATIC);
    sqlite3_step(attach);
    sqlite3_finalize(attach);
    sqlite3_stmt *count = prepare(
        theirs->db, "SELECT count(*) FROM (SELECT * FROM heroes INTERSECT SELECT entity_id, hp,"
                    " \"position.x\", \"position.y\", \"position.z\", gold, bag, login, level, xp"
                    " FROM ours.Hero)");
    if (sqlite3_step(count) != SQLITE_ROW || sqlite3_column_int(count, 0) != BENCH_ENTITY_COUNT)
        die("the two databases hold different rows");
    sqlite3_finalize(count);
}

void run_store(const bench *self)
{
    char folder[4096];
    snprintf(folder, sizeof folder, "%s/entdef-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(folder))
        die("cannot make the folder %s", folder);
    saver ours = {self, .entities = allocate(BENCH_ENTITY_COUNT, sizeof(void *))};
    saver theirs = {self, .heroes = allocate(BENCH_ENTITY_COUNT, sizeof(hero))};
    snprintf(ours.path, sizeof ours.path, "%s/entdef.db", folder);
    snprintf(theirs.path, sizeof theirs.path, "%s/hand.db", folder);
    const contender contenders[] = {{"insert_entdef", insert_entdef, &ours},
                                    {"insert_hand", insert_hand, &theirs},
                                    {"update_entdef", update_entdef, &ours},
                                    {"update_hand", update_hand, &theirs}};
    bench_interleave(self, contenders, 2);
    bench_interleave(self, contenders + 2, 2);
    if (!self->only)
        require_same_rows(&ours, &theirs);
    close_entdef(&ours);
    close_hand(&theirs);
    remove_files(&ours);
    remove_files(&theirs);
    rmdir(folder);
    free(ours.entities);
    free(theirs.heroes);
}
