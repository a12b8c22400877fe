-- Format 1 in PostgreSQL, as pg_dump --inserts wrote it. It is never written again.

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA fixture;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE fixture."Thing" (
    entity_id bigint NOT NULL,
    entity_type text NOT NULL COLLATE pg_catalog."C",
    "Stats.order" text COLLATE pg_catalog."C",
    "Stats.hp~2" bigint,
    "Stats.HP" bigint,
    "spare.order" text COLLATE pg_catalog."C",
    "spare.hp~2" bigint,
    "spare.HP" bigint,
    long bigint,
    huge numeric(20,0),
    double double precision,
    owner bigint,
    text text COLLATE pg_catalog."C",
    blob bytea,
    maybe numeric(20,0),
    maybe_text text COLLATE pg_catalog."C",
    maybe_ref bigint,
    item text COLLATE pg_catalog."C",
    bag text COLLATE pg_catalog."C",
    by_name text COLLATE pg_catalog."C",
    by_color text COLLATE pg_catalog."C",
    word bigint,
    "real" double precision,
    "at.x" double precision,
    "at.y" double precision,
    "at.z" double precision,
    "turn.x" double precision,
    "turn.y" double precision,
    "turn.z" double precision,
    "turn.w" double precision,
    "basis.0" double precision,
    "basis.1" double precision,
    "basis.2" double precision,
    "basis.3" double precision,
    "basis.4" double precision,
    "basis.5" double precision,
    "basis.6" double precision,
    "basis.7" double precision,
    "basis.8" double precision,
    key bytea,
    maybe_at text COLLATE pg_catalog."C",
    color text COLLATE pg_catalog."C",
    grid text COLLATE pg_catalog."C",
    tiny bigint,
    "entity_id~2" bigint,
    rowid bigint,
    flag bigint,
    "select" text COLLATE pg_catalog."C"
);

CREATE TABLE fixture.entdef_ids (
    process bigint NOT NULL,
    next_id bigint NOT NULL
);

CREATE TABLE fixture.entdef_kept (
    entity_id bigint NOT NULL,
    version bigint NOT NULL,
    entity_type text NOT NULL COLLATE pg_catalog."C",
    field text NOT NULL COLLATE pg_catalog."C",
    value text COLLATE pg_catalog."C"
);

CREATE TABLE fixture.entdef_openings (
    count bigint NOT NULL
);

CREATE TABLE fixture.entdef_schemas (
    version bigint NOT NULL,
    definition text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE fixture.entdef_state (
    format bigint NOT NULL
);

CREATE TABLE fixture.sqlite_master (
    entity_id bigint NOT NULL,
    entity_type text NOT NULL COLLATE pg_catalog."C",
    "where" bigint
);

CREATE TABLE fixture."thing~2" (
    entity_id bigint NOT NULL,
    entity_type text NOT NULL COLLATE pg_catalog."C",
    "Stats.order" text COLLATE pg_catalog."C",
    "Stats.hp~2" bigint,
    "Stats.HP" bigint,
    "spare.order" text COLLATE pg_catalog."C",
    "spare.hp~2" bigint,
    "spare.HP" bigint,
    long bigint,
    huge numeric(20,0),
    double double precision,
    owner bigint,
    text text COLLATE pg_catalog."C",
    blob bytea,
    maybe numeric(20,0),
    maybe_text text COLLATE pg_catalog."C",
    maybe_ref bigint,
    item text COLLATE pg_catalog."C",
    bag text COLLATE pg_catalog."C",
    by_name text COLLATE pg_catalog."C",
    by_color text COLLATE pg_catalog."C",
    word bigint,
    "real" double precision,
    "at.x" double precision,
    "at.y" double precision,
    "at.z" double precision,
    "turn.x" double precision,
    "turn.y" double precision,
    "turn.z" double precision,
    "turn.w" double precision,
    "basis.0" double precision,
    "basis.1" double precision,
    "basis.2" double precision,
    "basis.3" double precision,
    "basis.4" double precision,
    "basis.5" double precision,
    "basis.6" double precision,
    "basis.7" double precision,
    "basis.8" double precision,
    key bytea,
    maybe_at text COLLATE pg_catalog."C",
    color text COLLATE pg_catalog."C",
    grid text COLLATE pg_catalog."C",
    tiny bigint,
    "entity_id~2" bigint,
    rowid bigint,
    flag bigint,
    "select" text COLLATE pg_catalog."C",
    more bigint
);

CREATE TABLE fixture."~entdef_state" (
    entity_id bigint NOT NULL,
    entity_type text NOT NULL COLLATE pg_catalog."C",
    format bigint
);

INSERT INTO fixture."Thing" VALUES (1, 'Thing', '{"walk":[0.92280626,10.387539]}', 77, 96, '{"say":"🐺ykcfége"}', 10, 26, 9223372036854775807, 18446744073709551615, 'NaN', 1711989244291754052, '''); DROP TABLE Thing; -- "é😀', '\x00ff00', 7857868072220347259, 'nwiktkhtovsx', 5, '{"id":10,"label":"''é","weight":48.130215}', '[]', '{"a":null}', '{"red":[-38.439613818168986,-30.53056689132618,-67.39908258109014],"Red":[39.210692528763154,-52.1849104812598]}', 7, 32.87212371826172, 1, 2.5, 3, 57.68559265136719, -97.65702056884766, 41.294471740722656, 26.09905433654785, 16777216, -7.87138557434082, 81.6617660522461, -30.564544677734375, 91.7090835571289, 72.69937133789062, 85.07783508300781, 55.22679901123047, 26.418901443481445, '\xcc938437d8', NULL, 'Red', '[[32767,32767],[31424,0]]', -108, 221, 7, 0, '');
INSERT INTO fixture."Thing" VALUES (6, 'Thing', '{"walk":[-10.529767,42]}', 2156, 80, '{"idle":0}', 2321, 7, -9223372036854775808, 7127890528182707367, 40.451900929480615, NULL, 'gur', '\xa8d2ccdf6ad3a9a1f75964', 10131068933719610207, '', 524288, '{"id":0,"label":"\\hzxfi\"\"\u0001é","weight":-58.099842}', '[[{"id":0,"label":"us","weight":20.328146},{"id":11,"label":"l","weight":-57.966904},{"id":13,"label":"jm","weight":-92.74713}]]', '{"\nt":"q50rkUlLz/gg","ajpg\"dt":"hi9PKA==","bz":null,"nuzrv\ntpt":"bdezkEC1IgA8GFeA"}', '{"red":[],"Red":[-44.05108630355196,-26.555543543011424]}', 0, 22, -57.37034225463867, -49.92140197753906, 49.68293380737305, -80.46092224121094, 48.7984504699707, 30.217357635498047, 91, -52.3518180847168, -83, -3.4864683151245117, -11.99295425415039, -25.14997100830078, 94.61534118652344, 29.803861618041992, 54.595130920410156, 8.60038948059082, '\x84c58fe6d6', NULL, 'red', '[[11,0],[27869,32767]]', 1, 255, 0, 0, 'nnkyrfmcl');

INSERT INTO fixture.entdef_ids VALUES (0, 7);

INSERT INTO fixture.entdef_kept VALUES (1, 1, 'Thing', 'Stats.order', '{"walk":[0.92280626,10.387539]}');
INSERT INTO fixture.entdef_kept VALUES (1, 1, 'Thing', 'spare.order', '{"say":"🐺ykcfége"}');
INSERT INTO fixture.entdef_kept VALUES (1, 1, 'Thing', 'item', '{"id":10,"label":"''é","weight":48.130215,"tint":"red"}');
INSERT INTO fixture.entdef_kept VALUES (1, 1, 'Thing', 'bag', '[]');
INSERT INTO fixture.entdef_kept VALUES (1, 1, 'Thing', 'by_id', '{"4294967296":18446744073709551615,"18446744073709551615":3}');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', '', NULL);
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'Stats.order', '{"say":"英hnr🐺"}');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'Stats.hp', '-5');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'Stats.HP', '13');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'spare.order', '{"idle":0}');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'spare.hp', '825');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'spare.HP', '11');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'long', '-9223372036854775808');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'huge', '9223372036854775808');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'double', '"-inf"');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'owner', 'null');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'text', '"qmag"');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'blob', '"3fMP"');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'maybe', 'null');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'maybe_text', '"\\epulj\\t"');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'maybe_ref', '18343781818141510981');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'item', '{"id":5,"label":"r","weight":0,"tint":"Red"}');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'bag', '[[{"id":15343256249653043290,"label":"mlpcnpcn","weight":-28.431314,"tint":"red"},{"id":131072,"label":"b%jfn","weight":7,"tint":"green"},{"id":1,"label":"qs🐺l''lmzv","weight":48.28173,"tint":"green"}],[{"id":18446744073709551615,"label":"","weight":14.822723,"tint":"Red"},{"id":1073741824,"label":"","weight":37.849415,"tint":"Red"},{"id":3354666221772735588,"label":"","weight":38,"tint":"Red"}],[],[]]');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'by_name', '{"jul🐺g":null,"ngm":null}');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'by_color', '{"red":[-12.764212023143699,53.92795091824552,81],"green":[-46,-83.47738303758817]}');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'by_id', '{"8959837491476124066":4,"12554045556293084850":17869885150764798091}');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'word', '3102513937');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'real', '"nan:0xff800001"');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'at', '[-69.20553,57.185677,-54]');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'turn', '[62.375404,-15,-95.37829,-40.50357]');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'basis', '[25.863321,-94.26772,30.990074,30.197775,-58.938503,-6.2572284,-84.979576,7.153724,-14.290523]');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'key', '"s3pKFmg="');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'maybe_at', '[13.848493,-95.987236]');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'color', '"Red"');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'grid', '[[-14385,17652],[0,5]]');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'tiny', '-120');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'entity_id', '200');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'rowid', '5');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'flag', 'false');
INSERT INTO fixture.entdef_kept VALUES (2, 1, 'Rock', 'select', '"12"');
INSERT INTO fixture.entdef_kept VALUES (6, 1, 'Thing', 'Stats.order', '{"walk":[-10.529767,42]}');
INSERT INTO fixture.entdef_kept VALUES (6, 1, 'Thing', 'spare.order', '{"idle":0}');
INSERT INTO fixture.entdef_kept VALUES (6, 1, 'Thing', 'item', '{"id":0,"label":"\\hzxfi\"\"\u0001é","weight":-58.099842,"tint":"red"}');
INSERT INTO fixture.entdef_kept VALUES (6, 1, 'Thing', 'bag', '[[{"id":0,"label":"us","weight":20.328146,"tint":"Red"},{"id":11,"label":"l","weight":-57.966904,"tint":"red"},{"id":13,"label":"jm","weight":-92.74713,"tint":"red"}]]');
INSERT INTO fixture.entdef_kept VALUES (6, 1, 'Thing', 'by_id', '{"0":9018138314674739990}');
INSERT INTO fixture.entdef_kept VALUES (3, 1, 'thing', 'Stats.order', '{"idle":0}');
INSERT INTO fixture.entdef_kept VALUES (3, 1, 'thing', 'spare.order', '{"idle":0}');
INSERT INTO fixture.entdef_kept VALUES (3, 1, 'thing', 'item', '{"id":0,"label":"kn","weight":-9.829612,"tint":"green"}');
INSERT INTO fixture.entdef_kept VALUES (3, 1, 'thing', 'bag', '[[{"id":5,"label":"\njd","weight":31.574179,"tint":"red"},{"id":11624673968719584474,"label":"h''q","weight":-21.017548,"tint":"green"},{"id":14,"label":"gqal","weight":-1.1754944e-38,"tint":"green"}],[],[{"id":1,"label":"","weight":0,"tint":"green"},{"id":15,"label":"","weight":85.624054,"tint":"red"},{"id":931375253701136940,"label":"","weight":82,"tint":"red"}],[]]');
INSERT INTO fixture.entdef_kept VALUES (3, 1, 'thing', 'by_id', '{"0":10,"9":4,"274877906943":18446744073709551615,"10510811217555939943":null}');

INSERT INTO fixture.entdef_openings VALUES (2);

INSERT INTO fixture.entdef_schemas VALUES (1, 'schema 4 1
entity Thing 34
  enum Color 3 i16
    red 18446744073709551611
    green 18446744073709551612
    Red 300
  struct Item 4
    id u64
    label str 12
    weight f32
    tint enum 1
  variant Order 4
    idle nothing
    walk vector 2
    give struct 2
    say str 0
  field Stats.order variant 3
  field Stats.hp i32 range 18446744073709551611 5000
  field Stats.HP u8
  field spare.order variant 3
  field spare.hp i32 range 18446744073709551611 5000
  field spare.HP u8
  field long i64
  field huge u64 index
  field double f64 index
  field owner ref index
  field text str 0
  field blob bytes 0 index
  field maybe optional u64
  field maybe_text optional str 0
  field maybe_ref optional ref
  field item struct 2
  field bag list 0 list 0 struct 2
  field by_name map 0 str 0 optional bytes 0
  field by_color map 0 enum 1 list 3 f64
  field by_id map 0 u64 ref
  field word u32
  field real f32
  field at vector 3
  field turn vector 4
  field basis vector 9
  field key bytes 5
  field maybe_at optional vector 2
  field color enum 1 index
  field grid array 2 array 2 i16
  field tiny i8
  field entity_id u8
  field rowid u8
  field flag bool index
  field select str 9
entity entdef_state 1
  field format u8
entity sqlite_master 1
  field where u8
entity thing 35
  enum Color 3 i16
    red 18446744073709551611
    green 18446744073709551612
    Red 300
  struct Item 4
    id u64
    label str 12
    weight f32
    tint enum 1
  variant Order 4
    idle nothing
    walk vector 2
    give struct 2
    say str 0
  field Stats.order variant 3
  field Stats.hp i32 range 18446744073709551611 5000
  field Stats.HP u8
  field spare.order variant 3
  field spare.hp i32 range 18446744073709551611 5000
  field spare.HP u8
  field long i64
  field huge u64 index
  field double f64 index
  field owner ref index
  field text str 0
  field blob bytes 0 index
  field maybe optional u64
  field maybe_text optional str 0
  field maybe_ref optional ref
  field item struct 2
  field bag list 0 list 0 struct 2
  field by_name map 0 str 0 optional bytes 0
  field by_color map 0 enum 1 list 3 f64
  field by_id map 0 u64 ref
  field word u32
  field real f32
  field at vector 3
  field turn vector 4
  field basis vector 9
  field key bytes 5
  field maybe_at optional vector 2
  field color enum 1 index
  field grid array 2 array 2 i16
  field tiny i8
  field entity_id u8
  field rowid u8
  field flag bool index
  field select str 9
  field more u16
prefab Rock 1
');
INSERT INTO fixture.entdef_schemas VALUES (2, 'schema 4 0
entity Thing 33
  struct Item 3
    id u64
    label str 12
    weight f32
  variant Order 4
    idle nothing
    walk vector 2
    give struct 1
    say str 0
  field Stats.order variant 2
  field Stats.hp i32 range 18446744073709551611 5000
  field Stats.HP u8
  field spare.order variant 2
  field spare.hp i32 range 18446744073709551611 5000
  field spare.HP u8
  field long i64
  field huge u64 index
  field double f64 index
  field owner ref index
  field text str 0
  field blob bytes 0 index
  field maybe optional u64
  field maybe_text optional str 0
  field maybe_ref optional ref
  field item struct 1
  field bag list 0 list 0 struct 1
  field by_name map 0 str 0 optional bytes 0
  enum Color 3 i16
    red 18446744073709551611
    green 18446744073709551612
    Red 300
  field by_color map 0 enum 3 list 3 f64
  field word u32
  field real f32
  field at vector 3
  field turn vector 4
  field basis vector 9
  field key bytes 5
  field maybe_at optional vector 2
  field color enum 3 index
  field grid array 2 array 2 i16
  field tiny i8
  field entity_id u8
  field rowid u8
  field flag bool index
  field select str 9
entity entdef_state 1
  field format u8
entity sqlite_master 1
  field where u8
entity thing 34
  struct Item 3
    id u64
    label str 12
    weight f32
  variant Order 4
    idle nothing
    walk vector 2
    give struct 1
    say str 0
  field Stats.order variant 2
  field Stats.hp i32 range 18446744073709551611 5000
  field Stats.HP u8
  field spare.order variant 2
  field spare.hp i32 range 18446744073709551611 5000
  field spare.HP u8
  field long i64
  field huge u64 index
  field double f64 index
  field owner ref index
  field text str 0
  field blob bytes 0 index
  field maybe optional u64
  field maybe_text optional str 0
  field maybe_ref optional ref
  field item struct 1
  field bag list 0 list 0 struct 1
  field by_name map 0 str 0 optional bytes 0
  enum Color 3 i16
    red 18446744073709551611
    green 18446744073709551612
    Red 300
  field by_color map 0 enum 3 list 3 f64
  field word u32
  field real f32
  field at vector 3
  field turn vector 4
  field basis vector 9
  field key bytes 5
  field maybe_at optional vector 2
  field color enum 3 index
  field grid array 2 array 2 i16
  field tiny i8
  field entity_id u8
  field rowid u8
  field flag bool index
  field select str 9
  field more u16
');

INSERT INTO fixture.entdef_state VALUES (1);

INSERT INTO fixture.sqlite_master VALUES (4, 'sqlite_master', 142);

INSERT INTO fixture."thing~2" VALUES (3, 'thing', '{"idle":0}', 5, 255, '{"idle":0}', 2294, 255, 8854449325706762692, 9350721679361017121, 49.218406115743456, -1, '''b\', '\x98d343207846f5', 18446744073709551615, 'a', 9, '{"id":0,"label":"kn","weight":-9.829612}', '[[{"id":5,"label":"\njd","weight":31.574179},{"id":11624673968719584474,"label":"h''q","weight":-21.017548},{"id":14,"label":"gqal","weight":-1.1754944e-38}],[],[{"id":1,"label":"","weight":0},{"id":15,"label":"","weight":85.624054},{"id":931375253701136940,"label":"","weight":82}],[]]', '{}', '{"green":[-5e-324]}', 551407201, -59.30622100830078, 16777216, 44, 64.56175994873047, 26.836376190185547, -48.06678009033203, 17.769182205200195, -90.74981689453125, 38.995059967041016, 8.190281867980957, -63.06540298461914, 1.917348027229309, 10000000000, -64.18187713623047, 11.932680130004883, -40.321258544921875, 3.4028234663852886e+38, '\x7fa5094dcc', '[0.26595372,96.25993]', 'green', '[[32767,-4],[32767,0]]', 127, 141, 255, 0, 'étegygpe', 4);

INSERT INTO fixture."~entdef_state" VALUES (5, 'entdef_state', 11);

ALTER TABLE ONLY fixture."~entdef_state"
    ADD CONSTRAINT entdef_1_1_key0 PRIMARY KEY (entity_id);

ALTER TABLE ONLY fixture.sqlite_master
    ADD CONSTRAINT entdef_1_2_key0 PRIMARY KEY (entity_id);

ALTER TABLE ONLY fixture."Thing"
    ADD CONSTRAINT entdef_2_0_key0 PRIMARY KEY (entity_id);

ALTER TABLE ONLY fixture."thing~2"
    ADD CONSTRAINT entdef_2_3_key0 PRIMARY KEY (entity_id);

ALTER TABLE ONLY fixture.entdef_ids
    ADD CONSTRAINT entdef_ids_pkey PRIMARY KEY (process);

ALTER TABLE ONLY fixture.entdef_kept
    ADD CONSTRAINT entdef_kept_pkey PRIMARY KEY (entity_id, version, field);

ALTER TABLE ONLY fixture.entdef_schemas
    ADD CONSTRAINT entdef_schemas_pkey PRIMARY KEY (version);

CREATE INDEX entdef_2_0_11 ON fixture."Thing" USING hash (blob);

CREATE INDEX entdef_2_0_26 ON fixture."Thing" USING btree (color);

CREATE INDEX entdef_2_0_31 ON fixture."Thing" USING btree (flag);

CREATE INDEX entdef_2_0_7 ON fixture."Thing" USING btree (huge);

CREATE INDEX entdef_2_0_8 ON fixture."Thing" USING btree (double);

CREATE INDEX entdef_2_0_9 ON fixture."Thing" USING btree (owner);

CREATE INDEX entdef_2_3_11 ON fixture."thing~2" USING hash (blob);

CREATE INDEX entdef_2_3_26 ON fixture."thing~2" USING btree (color);

CREATE INDEX entdef_2_3_31 ON fixture."thing~2" USING btree (flag);

CREATE INDEX entdef_2_3_7 ON fixture."thing~2" USING btree (huge);

CREATE INDEX entdef_2_3_8 ON fixture."thing~2" USING btree (double);

CREATE INDEX entdef_2_3_9 ON fixture."thing~2" USING btree (owner);

