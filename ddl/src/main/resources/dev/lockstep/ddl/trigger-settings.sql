-- Values must print as they do in the job's own sessions, whatever the user's settings.
SET search_path = pg_catalog, pg_temp SET DateStyle = 'ISO, MDY' SET TimeZone = 'UTC'
SET IntervalStyle = postgres SET extra_float_digits = 3 SET bytea_output = hex SET lc_monetary = 'C'
SET standard_conforming_strings = on SET quote_all_identifiers = off
SET jit = off SET plan_cache_mode = force_generic_plan
