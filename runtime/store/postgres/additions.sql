-- What an operator has made on the table $1, with SQL that makes it again on the table $2. An
-- index, a trigger, a rule and statistics are made on the name that they had.
SELECT kind, name, sql, code
FROM (SELECT oid AS id, quote_ident($2) AS heir, to_regrole(quote_ident(current_user)) AS maker, *
      FROM pg_class WHERE oid = to_regclass(quote_ident($1))) AS t,
LATERAL (
  SELECT 1, 'index', c.relname::text, pg_get_indexdef(indexrelid), ''
  FROM pg_index JOIN pg_class AS c ON c.oid = indexrelid
  WHERE indrelid = id AND indisvalid AND c.relname !~ '^entdef_' AND NOT EXISTS (
    SELECT FROM pg_constraint WHERE conindid = indexrelid AND conrelid = id AND contype <> 'f')

  UNION ALL
  SELECT 2 + (contype = 'f')::int, 'constraint', conname,
    format('ALTER TABLE %s ADD CONSTRAINT %I %s', heir, conname, pg_get_constraintdef(oid)), ''
  FROM pg_constraint
  WHERE conrelid = id AND contype IN ('c', 'f', 'u', 'x') AND conname !~ '^entdef_'

  UNION ALL
  SELECT 2, 'constraint', attname || ' ' || step,
    format('ALTER TABLE %s ALTER %I SET %s', heir, attname, step), ''
  FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
    unnest(ARRAY[CASE WHEN attnotnull THEN 'NOT NULL' END,
                 'DEFAULT ' || pg_get_expr(adbin, adrelid)]) AS step
  WHERE attrelid = id AND attnum > 2 AND NOT attisdropped AND attname <> '@space'
    AND step IS NOT NULL

  UNION ALL
  SELECT place, lower(sort), title, step, body
  FROM (SELECT 'TRIGGER', tgname, pg_get_triggerdef(g.oid), tgenabled, prosrc
        FROM pg_trigger AS g JOIN pg_proc AS p ON p.oid = tgfoid
        WHERE tgrelid = id AND NOT tgisinternal AND tgname !~ '^entdef_'
        UNION ALL
        SELECT 'RULE', rulename, pg_get_ruledef(oid), ev_enabled, '' FROM pg_rewrite
        WHERE ev_class = id) AS made (sort, title, definition, state, body),
    LATERAL (SELECT 4, definition
             UNION ALL
             SELECT 5, format('ALTER TABLE %s %s %s %I', heir, CASE state WHEN 'D' THEN 'DISABLE'
               WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE ALWAYS' END, sort, title)
             WHERE state <> 'O') AS steps (place, step)

  UNION ALL
  SELECT 4, 'statistics', stxname, pg_get_statisticsobjdef(oid), ''
  FROM pg_statistic_ext WHERE stxrelid = id

  UNION ALL
  SELECT 4, 'policy', policyname,
    format('CREATE POLICY %I ON %s AS %s FOR %s TO %s %s %s', policyname, heir, permissive, cmd,
      (SELECT string_agg(quote_ident(each), ', ') FROM unnest(roles) AS each),
      'USING (' || qual || ')', 'WITH CHECK (' || with_check || ')'), ''
  FROM pg_policies WHERE schemaname = current_schema() AND tablename = t.relname

  -- The new table loses its default privileges, so that it has the old one's grants and no more.
  UNION ALL
  SELECT 5, 'grant', 'default', format('REVOKE ALL ON %s FROM %s', heir,
    coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')), ''
  FROM pg_default_acl, aclexplode(defaclacl)
  WHERE defaclobjtype = 'r' AND defaclrole = maker AND grantee <> maker
    AND defaclnamespace IN (0, t.relnamespace)

  UNION ALL
  SELECT 6, 'grant', privilege_type || ' to ' || whom,
    format('GRANT %s %s ON %s TO %s %s', privilege_type, part, heir, whom,
      CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), ''
  FROM (SELECT t.relacl, ''
        UNION ALL
        SELECT attacl, format('(%I)', attname) FROM pg_attribute
        WHERE attrelid = id AND NOT attisdropped) AS lists (acl, part),
    aclexplode(acl), coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC') AS whom
  WHERE grantee <> t.relowner

  -- Servers before 15 have neither of those two columns.
  UNION ALL
  SELECT 6, 'publication', pubname,
    CASE WHEN coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NULL
      THEN format('ALTER PUBLICATION %I ADD TABLE %s', pubname, heir)
      ELSE 'DO $$ BEGIN RAISE ''it picks rows or columns''; END $$' END, ''
  FROM pg_publication_rel AS r JOIN pg_publication AS p ON p.oid = prpubid WHERE prrelid = id

  UNION ALL
  SELECT 6, 'setting', 'comment', format('COMMENT ON TABLE %s IS %L', heir, description), ''
  FROM pg_description WHERE objoid = id AND classoid = 'pg_class'::regclass AND objsubid = 0

  UNION ALL
  SELECT place, 'setting', step, format('ALTER TABLE %s %s', heir, step), ''
  FROM (VALUES
    (7, t.relrowsecurity, 'ENABLE ROW LEVEL SECURITY'),
    (7, t.relforcerowsecurity, 'FORCE ROW LEVEL SECURITY'),
    (7, t.relreplident = 'f', 'REPLICA IDENTITY FULL'),
    (7, t.reloptions IS NOT NULL, format('SET (%s)', array_to_string(t.reloptions, ', '))),
    (8, t.relowner <> maker, 'OWNER TO ' || t.relowner::regrole)) AS steps (place, is_set, step)
  WHERE is_set
) AS additions (place, kind, name, sql, code)
ORDER BY place, name
