CREATE TABLE barns (barn int PRIMARY KEY, name text, heated boolean, extra jsonb);
CREATE TABLE goats (tag bigint PRIMARY KEY, barn int, dam bigint, name text, kilos numeric(5,1), horns smallint, born date);
CREATE TABLE meals (tag bigint, day date, grams int, water real, PRIMARY KEY (tag, day));
CREATE TABLE bleats (tag bigint, volume int, heard timestamptz(3));
CREATE TABLE prices (feed text PRIMARY KEY, price numeric) WITH (envelope = 'diff');
