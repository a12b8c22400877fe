/* A caller always hears, once, and after the state that the reply reports. */
#include "link.h"

typedef struct shop {
    duel *game;
    uint64_t ticket; /* of the last call for nothing, which is not answered at once */
    uint32_t spent;
    int heard;
    ent_status status;
} shop;

static void buy(duel_runner *self, const duel_runner_base_buy_args *args, const ent_call *call)
{
    ((shop *)call->context)->ticket = call->ticket;
    ck_assert_ok(duel_runner_set_gold(self, duel_runner_get_gold(self) - args->price));
    if (args->price)
        ck_assert_ok(duel_runner_answer_base_buy(
            self, call->ticket, &(duel_receipt){args->price, ent_text_of("thanks")}));
}

static void on_receipt(const duel_receipt *receipt, const ent_reply *reply)
{
    shop *self = reply->context;
    self->heard++;
    self->status = reply->status;
    ck_assert(!receipt == (reply->status != ENT_OK));
    if (!receipt)
        return;
    self->spent += receipt->paid;
    ck_assert_str_eq(receipt->note.chars, "thanks");
    ck_assert_uint_le(duel_client_runner_get_gold(duel_copy(self->game, self->game->own)),
                      50 - self->spent);
}

static void open_shop(shop *self, uint32_t loss_percent)
{
    static const duel_runner_handlers handlers = {.base_buy = buy};
    *self = (shop){.game = duel_start(2, loss_percent)};
    ck_assert_ok(duel_runner_handle(self->game->world, &handlers, self));
}

static void ask(shop *self, uint32_t price)
{
    ck_assert_ok(duel_client_runner_ask_base_buy(duel_copy(self->game, self->game->own), price,
                                                 on_receipt, self));
}

START_TEST(a_receipt_finds_the_gold_spent)
{
    shop self;
    open_shop(&self, _i ? 40 : 0);
    for (int i = 0; i < 50; i++) {
        ask(&self, 1);
        duel_play(self.game, 1 + i % 9);
    }
    duel_play(self.game, 60);
    ck_assert_int_eq(self.heard, 50);
    ck_assert_uint_eq(self.spent, 50);
    duel_stop(self.game);
}
END_TEST

START_TEST(a_late_answer_or_the_reason_for_none)
{
    static const ent_status outcomes[] = {ENT_OK, ENT_ERR_NOT_FOUND, ENT_ERR_TIMEOUT, ENT_ERR_PEER};
    shop self;
    open_shop(&self, 0);
    duel_receipt receipt = {0, ent_text_of("thanks")};
    ask(&self, 0);
    duel_play(self.game, 50);
    ck_assert_int_eq(self.heard, 0);
    if (outcomes[_i] == ENT_OK)
        ck_assert_ok(duel_runner_answer_base_buy(self.game->own, self.ticket, &receipt));
    if (outcomes[_i] == ENT_ERR_NOT_FOUND)
        ck_assert_ok(duel_runner_destroy(self.game->own));
    duel_play(self.game, outcomes[_i] == ENT_ERR_TIMEOUT ? 60 : 6);
    ck_assert_int_eq(self.heard, outcomes[_i] != ENT_ERR_PEER);
    if (outcomes[_i] == ENT_OK || outcomes[_i] == ENT_ERR_TIMEOUT)
        ck_assert_status(duel_runner_answer_base_buy(self.game->own, self.ticket, &receipt),
                         ENT_ERR_STATE);
    duel_stop(self.game);
    ck_assert_int_eq(self.heard, 1);
    ck_assert_status(self.status, outcomes[_i]);
}
END_TEST

static void name(duel_runner *self, const ent_call *call)
{
    ck_assert_ok(duel_runner_answer_cell_name(self, call->ticket, "Né"));
}

static void on_name(const char *text, const ent_reply *reply)
{
    ck_assert_pstr_eq(text, reply->status ? nullptr : "Né");
    *(ent_status *)reply->context = reply->status;
}

START_TEST(a_server_asks_too_and_hears_of_a_missing_handler)
{
    static const duel_runner_handlers handlers = {.cell_name = name};
    duel *game = duel_start(0, 0);
    ent_status status = ENT_ERR_STATE;
    if (_i)
        ck_assert_ok(duel_runner_handle(game->world, &handlers, nullptr));
    ck_assert_ok(
        duel_runner_request_cell_name(game->world, duel_runner_id(game->rival), on_name, &status));
    duel_play(game, 2);
    ck_assert_status(status, _i ? ENT_OK : ENT_ERR_NOT_FOUND);
    ck_assert_status(duel_runner_request_cell_name(game->world, 999, on_name, &status),
                     ENT_ERR_NOT_FOUND);
    duel_stop(game);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("reply");
    TCase *tests = tcase_create("reply");
    tcase_add_loop_test(tests, a_receipt_finds_the_gold_spent, 0, 2);
    tcase_add_loop_test(tests, a_late_answer_or_the_reason_for_none, 0, 4);
    tcase_add_loop_test(tests, a_server_asks_too_and_hears_of_a_missing_handler, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
