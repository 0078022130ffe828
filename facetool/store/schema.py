"""The workspace's tables: the first released format, and a step to each later one.

A released step is never edited. Statements end with a semicolon at the end of a line.
"""

_FORMAT_2 = """
CREATE TABLE subjects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL
);
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    subject INTEGER NOT NULL REFERENCES subjects,
    sha256 TEXT NOT NULL,
    source BLOB NOT NULL,     -- the file's address when it was enrolled
    original TEXT,            -- its copy under originals/, or NULL where it is linked
    tags TEXT NOT NULL,       -- JSON
    face TEXT NOT NULL,       -- JSON
    taken TEXT,               -- the photo's date, as its record gave it
    finder TEXT NOT NULL,     -- the key of what located the face
    enrolled_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    UNIQUE (subject, sha256)
);
CREATE INDEX photos_by_content ON photos (sha256);
CREATE INDEX tags_by_subject ON photos (subject, tags);
CREATE INDEX sources_by_subject ON photos (subject, source);
CREATE TABLE thumbnails (
    photo INTEGER PRIMARY KEY REFERENCES photos,
    jpeg BLOB NOT NULL,
    crc INTEGER
);

-- A store holds a template for every photo up to last_photo, but for those that are pending.
CREATE TABLE template_stores (
    key TEXT PRIMARY KEY,
    family TEXT NOT NULL,
    last_photo INTEGER NOT NULL
);
CREATE TABLE pending_templates (
    store TEXT NOT NULL REFERENCES template_stores,
    photo INTEGER NOT NULL REFERENCES photos,
    PRIMARY KEY (store, photo)
);
CREATE TABLE row_files (name TEXT PRIMARY KEY, rows INTEGER NOT NULL, row_bytes INTEGER NOT NULL);

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE audit (
    number INTEGER PRIMARY KEY,
    previous TEXT NOT NULL,
    uid TEXT NOT NULL UNIQUE,
    at TEXT NOT NULL,
    examiner TEXT NOT NULL,
    account TEXT NOT NULL,
    action TEXT NOT NULL,
    case_id TEXT,
    facts TEXT NOT NULL,      -- JSON
    digest TEXT,              -- of the row in audit_details
    hash TEXT NOT NULL
);
CREATE INDEX audit_by_case ON audit (case_id, action);
CREATE TABLE audit_details (
    number INTEGER PRIMARY KEY,
    salt TEXT NOT NULL,
    probe TEXT,               -- the SHA-256 of the probe that the entry is about
    details TEXT NOT NULL     -- JSON
);
CREATE INDEX audit_details_by_probe ON audit_details (probe);

CREATE TABLE cases (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE drafts (
    case_id TEXT NOT NULL REFERENCES cases,
    examiner TEXT NOT NULL,
    candidate TEXT NOT NULL,
    opinion TEXT NOT NULL,    -- JSON
    PRIMARY KEY (case_id, examiner, candidate)
);

-- Counts for each block of 1,024 subject IDs, so that counting and paging read no other row.
-- A trigger's inner statements end in mid-line, to keep it in one piece.
CREATE TABLE tallies (
    block INTEGER PRIMARY KEY,
    subjects INTEGER NOT NULL,
    photos INTEGER NOT NULL
);
CREATE TRIGGER subject_added AFTER INSERT ON subjects BEGIN
    INSERT INTO tallies VALUES (new.id >> 10, 1, 0)
    ON CONFLICT (block) DO UPDATE SET subjects = subjects + 1; END;
CREATE TRIGGER subject_removed AFTER DELETE ON subjects BEGIN
    UPDATE tallies SET subjects = subjects - 1 WHERE block = old.id >> 10; END;
CREATE TRIGGER photo_added AFTER INSERT ON photos BEGIN
    UPDATE tallies SET photos = photos + 1 WHERE block = new.subject >> 10; END;
CREATE TRIGGER photo_removed AFTER DELETE ON photos BEGIN
    UPDATE tallies SET photos = photos - 1 WHERE block = old.subject >> 10; END;

CREATE TABLE review_queue (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    subject TEXT NOT NULL,    -- a label, which need not be in subjects yet
    sha256 TEXT NOT NULL,
    record TEXT NOT NULL,     -- JSON
    queued_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    UNIQUE (subject, sha256)
);
-- A linked photo has no row here.
CREATE TABLE review_images (
    id INTEGER PRIMARY KEY REFERENCES review_queue ON DELETE CASCADE,
    data BLOB NOT NULL
);

-- A case's collection of faces to group. Format 3 renames these.
CREATE TABLE pile_files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id TEXT NOT NULL,
    source BLOB NOT NULL,
    sha256 TEXT,
    choice TEXT NOT NULL,
    problem TEXT
);
CREATE INDEX pile_files_by_case ON pile_files (case_id, source);
CREATE INDEX pile_files_by_content ON pile_files (sha256);
CREATE TABLE pile_faces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file INTEGER NOT NULL REFERENCES pile_files ON DELETE CASCADE,
    moment TEXT,
    grouped INTEGER,
    certainty REAL,
    pipeline TEXT NOT NULL
);
CREATE INDEX pile_faces_by_file ON pile_faces (file);
CREATE TABLE pile_readings (
    id INTEGER PRIMARY KEY REFERENCES pile_faces ON DELETE CASCADE,
    face TEXT NOT NULL,
    finder TEXT NOT NULL,
    template BLOB NOT NULL,
    jpeg BLOB NOT NULL
)
"""

_FORMAT_3 = """
ALTER TABLE photos RENAME COLUMN finder TO detector;
ALTER TABLE pile_readings RENAME COLUMN finder TO detector;
ALTER TABLE pile_files RENAME TO collection_files;
ALTER TABLE pile_faces RENAME TO collection_faces;
ALTER TABLE pile_readings RENAME TO collection_readings;
DROP INDEX pile_files_by_case;
DROP INDEX pile_files_by_content;
DROP INDEX pile_faces_by_file;
CREATE INDEX collection_files_by_case ON collection_files (case_id, source);
CREATE INDEX collection_files_by_content ON collection_files (sha256);
CREATE INDEX collection_faces_by_file ON collection_faces (file);
-- Release 0.1.0 left thumbnails without a checksum when it upgraded an older workspace.
UPDATE thumbnails SET crc = crc32(CAST(jpeg AS BLOB)) WHERE crc IS NULL;
-- Flaws are JSON. They are NULL for a face from an earlier format, until it is first needed.
ALTER TABLE photos ADD COLUMN flaws TEXT;
ALTER TABLE collection_faces ADD COLUMN flaws TEXT;
-- A file's faces are found, and placed, in its picture with the width multiplied by stretch.
ALTER TABLE collection_files ADD COLUMN stretch REAL NOT NULL DEFAULT 1;
ALTER TABLE collection_files ADD COLUMN is_unreachable INTEGER NOT NULL DEFAULT 0;
UPDATE collection_files SET is_unreachable = 1 WHERE problem LIKE 'it could not be read again %';
-- For a face that still looks squeezed, about what further factor would undo that.
ALTER TABLE collection_faces ADD COLUMN needed_stretch REAL;
CREATE TABLE case_seals (
    case_id TEXT PRIMARY KEY,
    seal TEXT NOT NULL,       -- a running hash over the case's entries
    progress TEXT,            -- JSON: the case's state at that seal, once the list has needed it
    deletion INTEGER          -- the entry that records the case's deletion
);
-- For redacted details, the expunge that holds their digest, and what checks the entry's seal.
ALTER TABLE audit_details ADD COLUMN removal INTEGER;
ALTER TABLE audit_details ADD COLUMN openings TEXT;
UPDATE audit_details SET removal = last.removal FROM (
    SELECT redacted.number, max(expunge.number) AS removal
    FROM audit AS expunge, json_each(iif(json_valid(expunge.facts), expunge.facts, 0), '$.redacted')
    JOIN audit AS redacted ON redacted.uid = json_each.key
    WHERE expunge.action = 'expunge' GROUP BY 1
) AS last WHERE audit_details.number = last.number;
-- Which entries name a photo or a video, by the start of its hash.
CREATE TABLE audit_photos (
    start TEXT NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (start, number)
) WITHOUT ROWID;
CREATE VIEW photos_in_details AS SELECT substr(atom, 1, 12) AS start, number
    FROM audit_details, json_tree(iif(json_valid(details), details, 0))
    WHERE key IN ('sha256', 'image_sha256') AND type = 'text';
INSERT OR IGNORE INTO audit_photos SELECT * FROM photos_in_details;
-- It changes whenever an entry does, so that an open workspace reads a case again only then.
CREATE TABLE audit_stamp AS SELECT 0 AS stamp;
CREATE TRIGGER entry_changed AFTER UPDATE ON audit BEGIN
    UPDATE audit_stamp SET stamp = random(); END;
CREATE TRIGGER entry_removed AFTER DELETE ON audit BEGIN
    UPDATE audit_stamp SET stamp = random(); END;
CREATE TRIGGER details_changed AFTER UPDATE ON audit_details BEGIN
    UPDATE audit_stamp SET stamp = random(); END;
CREATE TRIGGER details_removed AFTER DELETE ON audit_details BEGIN
    UPDATE audit_stamp SET stamp = random(); END;
-- The audit entry that holds the seal of a photo's record, and the seal's salt.
ALTER TABLE photos ADD COLUMN sealed_by INTEGER;
ALTER TABLE photos ADD COLUMN salt BLOB;
-- The birth date that came with the photo.
ALTER TABLE photos ADD COLUMN born TEXT;
-- A subject's other names, of kind 'alias', and other IDs, of kind 'ID'.
CREATE TABLE known_as (
    subject INTEGER NOT NULL REFERENCES subjects ON DELETE CASCADE,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (subject, kind, text)
) WITHOUT ROWID;
CREATE UNIQUE INDEX subjects_by_other_id ON known_as (text) WHERE kind = 'ID';
CREATE TRIGGER photo_moved AFTER UPDATE OF subject ON photos BEGIN
    UPDATE tallies SET photos = photos - (block = old.subject >> 10) + (block = new.subject >> 10)
    WHERE block IN (old.subject >> 10, new.subject >> 10); END;
-- A file's time and length when all its rows were last known to be sound.
ALTER TABLE row_files ADD COLUMN stamp TEXT;
-- It follows the log, and saves reading each case and probe again at every enrolment.
CREATE TABLE unsolved_probes (
    search TEXT PRIMARY KEY,  -- the uid of the probe's latest search
    case_id TEXT NOT NULL REFERENCES cases ON DELETE CASCADE,
    probe_id TEXT NOT NULL,
    first_searched_to INTEGER NOT NULL,
    screened_to INTEGER NOT NULL,
    reading TEXT,             -- JSON
    templates BLOB,
    crc INTEGER
);
CREATE INDEX unsolved_probes_by_case ON unsolved_probes (case_id);
-- A draft from an earlier format has an empty account, and belongs to its name on any.
ALTER TABLE drafts RENAME TO drafts_by_name;
CREATE TABLE drafts (
    case_id TEXT NOT NULL REFERENCES cases,
    examiner TEXT NOT NULL,
    account TEXT NOT NULL,
    candidate TEXT NOT NULL,
    opinion TEXT NOT NULL,    -- JSON
    PRIMARY KEY (case_id, examiner, account, candidate)
);
INSERT INTO drafts SELECT case_id, examiner, '', candidate, opinion FROM drafts_by_name;
DROP TABLE drafts_by_name
"""

TALLY_BLOCK = 1024
STEPS = {2: _FORMAT_2, 3: _FORMAT_3}
"""The statements that lead to each format, from the one before or from an empty file."""

FIRST_FORMAT, FORMAT_VERSION = min(STEPS), max(STEPS)
