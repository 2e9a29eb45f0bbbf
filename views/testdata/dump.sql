--
-- PostgreSQL database dump
--

\restrict 7hQ2xWm0Lr5aZcT9

-- Dumped from database version 15.14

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

CREATE SCHEMA dairy;
ALTER SCHEMA dairy OWNER TO farmer;

CREATE EXTENSION IF NOT EXISTS pgcrypto WITH SCHEMA public;
COMMENT ON EXTENSION pgcrypto IS 'cryptographic functions';

CREATE TYPE dairy.grade AS ENUM (
    'a',
    'b',
    'spoilt'
);
ALTER TYPE dairy.grade OWNER TO farmer;

CREATE FUNCTION public.touch() RETURNS trigger
    LANGUAGE plpgsql
    AS $$BEGIN NEW.seen := now(); RETURN NEW; END$$;
ALTER FUNCTION public.touch() OWNER TO farmer;

SET default_tablespace = '';
SET default_table_access_method = heap;

--
-- Name: churns; Type: TABLE; Schema: dairy; Owner: farmer
--

CREATE TABLE dairy.churns (
    id bigint NOT NULL,
    goat_id integer,
    litres numeric(6,2) DEFAULT 0 NOT NULL,
    pints numeric GENERATED ALWAYS AS ((litres * 1.76)) STORED,
    grade dairy.grade DEFAULT 'a'::dairy.grade,
    CONSTRAINT churns_litres_check CHECK ((litres >= (0)::numeric))
)
WITH (fillfactor='70', autovacuum_enabled='true');
ALTER TABLE ONLY dairy.churns REPLICA IDENTITY FULL;
ALTER TABLE dairy.churns OWNER TO farmer;

ALTER TABLE dairy.churns ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dairy.churns_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.goats (
    id integer NOT NULL,
    name character varying(40) NOT NULL,
    tags text[] DEFAULT '{}'::text[],
    seen timestamp(3) with time zone DEFAULT now()
);
ALTER TABLE public.goats OWNER TO farmer;
COMMENT ON COLUMN public.goats.name IS 'as called';

CREATE SEQUENCE public.goats_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER TABLE public.goats_id_seq OWNER TO farmer;
ALTER SEQUENCE public.goats_id_seq OWNED BY public.goats.id;

CREATE VIEW dairy.good AS
 SELECT churns.id,
    churns.goat_id,
    churns.litres
   FROM dairy.churns
  WHERE (churns.grade < 'spoilt'::dairy.grade);
ALTER TABLE dairy.good OWNER TO farmer;

ALTER TABLE ONLY public.goats ALTER COLUMN id SET DEFAULT nextval('public.goats_id_seq'::regclass);

ALTER TABLE ONLY dairy.churns
    ADD CONSTRAINT churns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.goats
    ADD CONSTRAINT goats_name_key UNIQUE (name);
ALTER TABLE ONLY public.goats
    ADD CONSTRAINT goats_pkey PRIMARY KEY (id) INCLUDE (name);

CREATE INDEX churns_goat ON dairy.churns USING btree (goat_id) WHERE (litres > (0)::numeric);
CREATE TRIGGER touch BEFORE UPDATE ON public.goats FOR EACH ROW EXECUTE FUNCTION public.touch();

ALTER TABLE ONLY dairy.churns
    ADD CONSTRAINT churns_goat_id_fkey FOREIGN KEY (goat_id) REFERENCES public.goats(id) ON DELETE CASCADE DEFERRABLE;

CREATE PUBLICATION changes WITH (publish = 'insert, update, delete, truncate');
ALTER PUBLICATION changes OWNER TO farmer;
ALTER PUBLICATION changes ADD TABLE ONLY dairy.churns;

REVOKE USAGE ON SCHEMA public FROM PUBLIC;
GRANT SELECT ON TABLE dairy.churns TO reader;
ALTER DEFAULT PRIVILEGES FOR ROLE farmer IN SCHEMA dairy GRANT SELECT ON TABLES  TO reader;

--
-- PostgreSQL database dump complete
--

\unrestrict 7hQ2xWm0Lr5aZcT9
