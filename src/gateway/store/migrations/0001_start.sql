-- Runs on SQLite and PostgreSQL. Times are milliseconds since 1970.

CREATE TABLE settings (
    id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    document TEXT NOT NULL
);
INSERT INTO settings VALUES (1, 0, '{}');

-- Sums over five minutes, for each mode, model, engine and so on.
CREATE TABLE totals (
    facet TEXT NOT NULL,
    period BIGINT NOT NULL,
    name TEXT NOT NULL,
    requests DOUBLE PRECISION NOT NULL,
    failed DOUBLE PRECISION NOT NULL,
    measured DOUBLE PRECISION NOT NULL,
    priced DOUBLE PRECISION NOT NULL,
    original_tokens DOUBLE PRECISION NOT NULL,
    saved_tokens DOUBLE PRECISION NOT NULL,
    saved_usd DOUBLE PRECISION NOT NULL,
    input_tokens DOUBLE PRECISION NOT NULL,
    cache_read_tokens DOUBLE PRECISION NOT NULL,
    cache_write_tokens DOUBLE PRECISION NOT NULL,
    output_tokens DOUBLE PRECISION NOT NULL,
    input_usd DOUBLE PRECISION NOT NULL,
    cache_read_usd DOUBLE PRECISION NOT NULL,
    cache_write_usd DOUBLE PRECISION NOT NULL,
    output_usd DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (facet, period, name)
);

-- The conversations of the holdout experiment.
CREATE TABLE conversations (
    id BIGINT NOT NULL,
    held_out BIGINT NOT NULL,
    last_seen BIGINT NOT NULL,
    usd DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (id, held_out)
);

-- The latest requests' stats, in JSON. Times are in microseconds here, to keep their order.
CREATE TABLE recent (
    finished BIGINT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX recent_by_time ON recent (finished);
