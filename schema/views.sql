-- The store's views, with names resolved. They need no extension.

CREATE VIEW inputs AS
SELECT id, label, path, format, creator, version, events,
  iif(chosen_resolution, chosen_resolution, declared_resolution) AS resolution,
  CASE placement WHEN 1 THEN 'wall' WHEN 2 THEN 'shared' ELSE 'start' END AS placement,
  shift_ns AS offset_ns
FROM input;

CREATE VIEW findings AS
SELECT i.label AS input, f.kind, f.count, f.detail
FROM finding f LEFT JOIN input i ON i.id = f.input;

CREATE VIEW origins AS
WITH RECURSIVE each (space, id, input, source_id, more) AS (
  SELECT space, id, input, source_id, count - 1 FROM id_map
  UNION ALL SELECT space, id + 1, input, source_id + 1, more - 1 FROM each WHERE more > 0)
SELECT space, each.id, input.label AS input, source_id FROM each JOIN input ON input.id = each.input;

CREATE VIEW regions AS
SELECT id,
  (SELECT text FROM def_string WHERE id = r.name) AS name,
  (SELECT text FROM def_string WHERE id = r.canonical_name) AS canonical_name,
  (SELECT text FROM def_string WHERE id = r.description) AS description,
  coalesce((SELECT name FROM enum_name WHERE type = 'RegionRole' AND value = r.role), role) AS role,
  coalesce((SELECT name FROM enum_name WHERE type = 'Paradigm' AND value = r.paradigm), paradigm)
    AS paradigm,
  (SELECT text FROM def_string WHERE id = r.file) AS file, begin_line, end_line
FROM def_region r;

CREATE VIEW locations AS
SELECT l.id,
  (SELECT text FROM def_string WHERE id = l.name) AS name,
  coalesce((SELECT name FROM enum_name WHERE type = 'LocationType' AND value = l.type), l.type)
    AS type,
  l.location_group,
  (SELECT text FROM def_string WHERE id = g.name) AS location_group_name,
  i.label AS input, f.events
FROM def_location l JOIN event_file f USING (id) JOIN input i ON i.id = f.input
LEFT JOIN def_location_group g ON g.id = l.location_group;

CREATE VIEW comms AS
SELECT id, (SELECT text FROM def_string WHERE id = c.name) AS name, parent,
  (SELECT count(*) FROM def_group_item WHERE owner = c."group") AS size
FROM def_comm c;

-- What --salvage made of each damaged location. Events that neither the definitions nor a chunk's
-- header count are missing from lost_events. Added events are enters and leaves.
CREATE VIEW losses AS
SELECT f.id AS location, i.label AS input, kept_events, lost_events, added_events, cause
FROM event_file f JOIN input i ON i.id = f.input WHERE cause NOT NULL;
