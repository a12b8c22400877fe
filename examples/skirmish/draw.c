/* Paints a replica on a grid of characters as large as the terminal, then prints the grid. */
#include "draw.h"

#include "skirmish.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    FRAME_MS = 40,
    MAX_ROWS = 64,
    MAX_COLUMNS = 200,
    PANEL_COLUMNS = 34,
    SPARE_ROWS = 3 /* for the closing lines and the prompt */
};

/* The terminal's own codes. */
enum colour {
    PLAIN = 0,
    BOLD = 1,
    DIM = 2,
    RED = 31,
    GREEN = 32,
    YELLOW = 33,
    BLUE = 94,
    CYAN = 36
};

struct cell {
    char glyph; /* zero is blank */
    uint8_t colour;
};

struct canvas {
    int rows, columns;
    int radius_rows; /* of the map; a character is about twice as tall as it is wide */
    float metres_per_row;
    int panel_row; /* the next one to write */
    struct cell cells[MAX_ROWS][MAX_COLUMNS];
};

static const enum colour level_colours[RING_COUNT] = {YELLOW, CYAN, DIM};

static int min(int a, int b)
{
    return a < b ? a : b;
}

static void put(struct canvas *canvas, int row, int column, enum colour colour, const char *text)
{
    for (; *text && row >= 0 && row < canvas->rows && column < canvas->columns; text++, column++)
        canvas->cells[row][column] = (struct cell){*text, (uint8_t)colour};
}

/* ---- The map ---- */

static void plot(struct canvas *canvas, float east, float north, enum colour colour,
                 const char *glyph)
{
    int radius = canvas->radius_rows;
    int down = (int)lroundf(-north / canvas->metres_per_row);
    int right = (int)lroundf(2 * east / canvas->metres_per_row);
    if (abs(down) <= radius && abs(right) <= 2 * radius)
        put(canvas, radius + down, 2 * radius + right, colour, glyph);
}

static void plot_ring(struct canvas *canvas, float metres, enum colour colour)
{
    int dots = 4 * (1 + (int)(1.5f * metres / canvas->metres_per_row));
    for (int i = 0; i < dots; i++) {
        float angle = 6.2831853f * (float)i / (float)dots;
        plot(canvas, metres * cosf(angle), metres * sinf(angle), colour, ".");
    }
}

static void plot_entity(struct canvas *canvas, const ent_replica *replica, const ent_entity *entity)
{
    const ent_entity *self = ent_replica_owned(replica);
    ent_vec3 centre = skirmish_client_body_get_position(skirmish_client_body_of(self, 0));
    ent_vec3 at = skirmish_client_body_get_position(skirmish_client_body_of(entity, 0));
    const skirmish_client_player *player = skirmish_client_player_from(entity);
    enum colour colour = level_colours[ent_replica_level(replica, entity)];
    const char *glyph = "w";
    if (player || skirmish_client_hound_from(entity)) {
        skirmish_team team = skirmish_client_fighter_get_team(skirmish_client_fighter_from(entity));
        glyph = entity == self ? "@" : player ? "P" : "h";
        colour = team == SKIRMISH_TEAM_RED ? RED : BLUE;
    } else if (skirmish_client_chest_from(entity)) {
        glyph = "$";
        colour = GREEN;
    } else if (skirmish_client_dragon_from(entity)) {
        glyph = "D";
        colour = BOLD;
    } else if (skirmish_client_pickup_from(entity)) {
        glyph = "*";
        colour = GREEN;
    } else if (skirmish_client_troll_from(entity)) {
        glyph = "T";
    } else if (skirmish_client_dire_wolf_from(entity)) {
        glyph = "W";
    }
    /* What is seen from beyond the map goes on its edge. */
    float east = at.x - centre.x, north = at.z - centre.z;
    float edge = canvas->metres_per_row * (float)canvas->radius_rows;
    float scale = edge / fmaxf(edge, fmaxf(fabsf(east), fabsf(north)));
    plot(canvas, scale * east, scale * north, colour, glyph);
}

static void paint_map(struct canvas *canvas, const ent_replica *replica, const float *rings)
{
    const ent_world *world = ent_replica_world(replica);
    for (int i = 0; i < RING_COUNT; i++)
        plot_ring(canvas, rings[i], level_colours[i]);
    for (ent_entity *each = nullptr; (each = ent_world_next(world, nullptr, each)) != nullptr;)
        plot_entity(canvas, replica, each);
    plot_entity(canvas, replica, ent_replica_owned(replica));
}

/* ---- The panel beside it ---- */

[[gnu::format(printf, 3, 4)]] static void say(struct canvas *canvas, enum colour colour,
                                              const char *format, ...)
{
    char text[MAX_COLUMNS];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (canvas->panel_row < canvas->rows - 1)
        put(canvas, canvas->panel_row++, 4 * canvas->radius_rows + 3, colour, text);
}

static void paint_player(struct canvas *canvas, const skirmish_client_player *player)
{
    static const char *const goods[] = {"herb", "arrow", "pelt", "gem"};
    const skirmish_list_of_stack *stacks = skirmish_client_player_get_inventory_stacks(player);
    const skirmish_map_of_str20_to_u32 *kills = skirmish_client_player_get_kills(player);
    uint32_t slain = 0;
    for (uint32_t i = 0; i < kills->count; i++)
        slain += kills->items[i].value;
    char pack[MAX_COLUMNS] = "";
    for (uint32_t i = 0; i < stacks->count; i++)
        snprintf(pack + strlen(pack), sizeof pack - strlen(pack), "%s%d %s", i ? ", " : "",
                 stacks->items[i].count, goods[stacks->items[i].goods]);

    say(canvas, BOLD, "@ %s  %d hp  %d stamina", skirmish_client_player_get_name(player),
        skirmish_client_player_get_health_hp(player), skirmish_client_player_get_stamina(player));
    say(canvas, PLAIN, "  %" PRIu32 " coins, %" PRIu32 " slain%s",
        skirmish_client_player_get_inventory_coins(player), slain,
        skirmish_client_player_get_is_sneaking(player) ? ", sneaking" : "");
    say(canvas, PLAIN, "  %s", pack);
}

/* Only what its level keeps up to date is shown of a fighter. */
static void paint_level(struct canvas *canvas, const ent_replica *replica, int level, int rows)
{
    const ent_world *world = ent_replica_world(replica);
    int end = canvas->panel_row + rows;
    const skirmish_client_fighter *each = nullptr;
    while (canvas->panel_row < end &&
           (each = skirmish_client_fighter_next(world, each)) != nullptr) {
        const ent_entity *entity = skirmish_client_fighter_entity(each);
        if (entity == ent_replica_owned(replica) || ent_replica_level(replica, entity) != level)
            continue;
        const char *name = skirmish_client_fighter_get_name(each);
        int hp = skirmish_client_fighter_get_health_hp(each);
        const skirmish_client_player *player = skirmish_client_player_from(entity);
        char stamina[16] = "";
        if (player && ent_replica_holds(replica, entity, SKIRMISH_CLIENT_PLAYER_ALIAS_STAMINA))
            snprintf(stamina, sizeof stamina, "  %d stamina",
                     skirmish_client_player_get_stamina(player));
        if (level == 0)
            say(canvas, PLAIN, "  %-10s %3d/%d%s", name, hp,
                skirmish_client_fighter_get_health_max_hp(each), stamina);
        else
            say(canvas, PLAIN, "  %-10s %3d%s", name, hp, stamina);
    }
    canvas->panel_row = end;
}

static void paint_panel(struct canvas *canvas, const ent_replica *replica, const float *rings)
{
    int list_rows = canvas->rows > 11 ? (canvas->rows - 11) / 2 : 0;
    paint_player(canvas, skirmish_client_player_from(ent_replica_owned(replica)));
    canvas->panel_row++;
    say(canvas, level_colours[0], "close, %.0f m: hp and max_hp", rings[0]);
    paint_level(canvas, replica, 0, list_rows);
    say(canvas, level_colours[1], "middle, %.0f m: hp", rings[1]);
    paint_level(canvas, replica, 1, list_rows);
    say(canvas, level_colours[2], "in view, %.0f m: name and place", rings[2]);
    canvas->panel_row++;
    say(canvas, PLAIN, "P player h hound * loot $ chest");
    say(canvas, PLAIN, "w W wolves T troll D dragon");
}

/* ---- Frames ---- */

static void print_canvas(const struct canvas *canvas)
{
    const char *no_color = getenv("NO_COLOR");
    bool has_colour = !no_color || !*no_color;
    fputs("\033[?25l\033[H", stdout); /* hide the cursor, and go to the top */
    for (int row = 0; row < canvas->rows; row++) {
        uint8_t pen = PLAIN;
        for (int column = 0; column < canvas->columns; column++) {
            struct cell cell = canvas->cells[row][column];
            if (has_colour && cell.colour != pen) {
                pen = cell.colour;
                printf("\033[0;%dm", pen);
            }
            putchar(cell.glyph ? cell.glyph : ' ');
        }
        fputs(pen == PLAIN ? "\033[K\n" : "\033[0m\033[K\n", stdout);
    }
    fputs("\033[J\033[?25h", stdout); /* clear what is below, and show the cursor */
    fflush(stdout);
}

static void measure(struct screen *screen, uint64_t bytes, uint32_t now_ms)
{
    uint32_t elapsed_ms = now_ms - screen->meter_ms;
    if (elapsed_ms < 500)
        return;
    screen->bytes_per_second = (double)(bytes - screen->meter_bytes) * 1000 / elapsed_ms;
    screen->meter_bytes = bytes;
    screen->meter_ms = now_ms;
}

void draw(struct screen *screen, const ent_replica *replica, struct traffic traffic,
          uint32_t now_ms)
{
    if (!ent_replica_owned(replica) || now_ms - screen->frame_ms < FRAME_MS)
        return;
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_row || !size.ws_col)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    if (!screen->has_started) {
        setvbuf(stdout, nullptr, _IOFBF, BUFSIZ);
        for (int row = 1; row < size.ws_row; row++) /* what was on the screen scrolls away */
            putchar('\n');
        screen->has_started = true;
        screen->meter_ms = now_ms;
    }
    screen->frame_ms = now_ms;
    measure(screen, traffic.bytes, now_ms);

    struct canvas canvas = {.rows = min(size.ws_row - SPARE_ROWS, MAX_ROWS),
                            .columns = min(size.ws_col - 1, MAX_COLUMNS)};
    bool has_panel = canvas.columns >= 2 * PANEL_COLUMNS;
    int map_columns = canvas.columns - (has_panel ? PANEL_COLUMNS : 0);
    canvas.radius_rows = min((canvas.rows - 2) / 2, (map_columns - 1) / 4);
    if (canvas.radius_rows > 0) {
        canvas.metres_per_row = screen->rings[RING_COUNT - 1] / (float)canvas.radius_rows;
        paint_map(&canvas, replica, screen->rings);
        if (has_panel)
            paint_panel(&canvas, replica, screen->rings);
    }
    char line[MAX_COLUMNS];
    snprintf(line, sizeof line,
             "%.2f kB/s for %zu entities; %.1f kB in %" PRIu64 " packets so far, %" PRIu64 " lost",
             screen->bytes_per_second / 1000, ent_world_entity_count(ent_replica_world(replica)),
             (double)traffic.bytes / 1000, traffic.packets, traffic.lost_packets);
    put(&canvas, canvas.rows - 1, 0, BOLD, line);
    print_canvas(&canvas);
}
