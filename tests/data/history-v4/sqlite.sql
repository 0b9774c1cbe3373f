BEGIN TRANSACTION;
CREATE TABLE runlens_deliveries (sink TEXT NOT NULL, id TEXT NOT NULL, batch TEXT NOT NULL, queued_at BIGINT NOT NULL,
  retry_at BIGINT NOT NULL, attempts BIGINT NOT NULL, event TEXT NOT NULL, PRIMARY KEY (sink, id));
CREATE TABLE runlens_labels (run INTEGER PRIMARY KEY, labels TEXT NOT NULL);
INSERT INTO "runlens_labels" VALUES(4359024357050692764,'{"submitter":"Ada@example.com","own":{"seed":"1","sweep":"lr","team":"a"}}');
INSERT INTO "runlens_labels" VALUES(8993514742959591907,'{"own":{"sweep":""},"of_some_pods":[{},{"role":"leader","zone":"a"},{"role":"worker","zone":"b"}]}');
CREATE TABLE runlens_logs (run INTEGER PRIMARY KEY, log TEXT NOT NULL);
CREATE TABLE runlens_marks (kind TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, value)) WITHOUT ROWID;
INSERT INTO "runlens_marks" VALUES('recording','');
CREATE TABLE runlens_namespaces (system TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (system, name)) WITHOUT ROWID;
INSERT INTO "runlens_namespaces" VALUES('kubernetes','team');
CREATE TABLE runlens_runs (id INTEGER PRIMARY KEY, over_at BIGINT NOT NULL, record TEXT NOT NULL);
INSERT INTO "runlens_runs" VALUES(4359024357050692764,1789996400,'{"uid":"team-Job-lr-1","run_id":"team/job/lr-1","system":"kubernetes","namespace":"team","name":"lr-1","created_at":1789992800,"head":{"lifecycle":"ended","cause":"","reason":[{"text":"1 pod succeeded"}],"final":true,"completed_at":1789996400,"whole":true,"title":"lr-1","gpus_requested":1,"pods_total":1},"pods":[{"uid":"team-Job-lr-1-lr-1-0","name":"lr-1-0","node":"gpu-1","phase":"Succeeded","current":true,"finished":true,"gpus":1,"began_at":1789992800,"running_at":1789992800,"ended_at":1789996400,"fate":"succeeded"}],"nodes":["gpu-1"],"seen_at":1790000000,"group":"batch","kind":"Job","cluster_uid":"team-Job-lr-1","labels":{"submitter":"Ada@example.com","own":{"seed":"1","sweep":"lr","team":"a"}}}');
INSERT INTO "runlens_runs" VALUES(8993514742959591907,1789996400,'{"uid":"team-Job-gang","run_id":"team/job/gang","system":"kubernetes","namespace":"team","name":"gang","created_at":1789992800,"head":{"lifecycle":"ended","cause":"","reason":[{"text":"3 pods succeeded"}],"final":true,"completed_at":1789996400,"whole":true,"title":"gang","gpus_requested":1,"pods_total":3},"pods":[{"uid":"team-Job-gang-gang-2","name":"gang-2","node":"gpu-1","phase":"Succeeded","current":true,"finished":true,"gpus":1,"began_at":1789992800,"running_at":1789992800,"ended_at":1789996400,"fate":"succeeded"},{"uid":"team-Job-gang-gang-0","name":"gang-0","node":"gpu-1","role":"leader","phase":"Succeeded","current":true,"finished":true,"gpus":1,"began_at":1789992800,"running_at":1789992800,"ended_at":1789996400,"fate":"succeeded"},{"uid":"team-Job-gang-gang-1","name":"gang-1","node":"gpu-1","role":"worker","phase":"Succeeded","current":true,"finished":true,"gpus":1,"began_at":1789992800,"running_at":1789992800,"ended_at":1789996400,"fate":"succeeded"}],"nodes":["gpu-1"],"seen_at":1790000000,"group":"batch","kind":"Job","cluster_uid":"team-Job-gang","labels":{"own":{"sweep":""},"of_some_pods":[{},{"role":"leader","zone":"a"},{"role":"worker","zone":"b"}]}}');
CREATE TABLE runlens_sightings (name TEXT NOT NULL PRIMARY KEY, told_at BIGINT NOT NULL,
  keep_until BIGINT NOT NULL) WITHOUT ROWID;
CREATE TABLE runlens_sinks (sink TEXT NOT NULL PRIMARY KEY, busy_until BIGINT NOT NULL) WITHOUT ROWID;
CREATE TABLE runlens_spans (run BIGINT NOT NULL, id TEXT NOT NULL, uid TEXT NOT NULL, run_id TEXT NOT NULL,
  system TEXT NOT NULL, namespace TEXT NOT NULL, local_queue TEXT NOT NULL, cluster_queue TEXT NOT NULL,
  accelerator TEXT NOT NULL, gpus BIGINT NOT NULL, shared TEXT NOT NULL, began_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL, fate TEXT NOT NULL, PRIMARY KEY (run, id));
INSERT INTO "runlens_spans" VALUES(8993514742959591907,'team-Job-gang-gang-2','team-Job-gang','team/job/gang','kubernetes','team','','','',1,'',1789992800,1789996400,'succeeded');
INSERT INTO "runlens_spans" VALUES(8993514742959591907,'team-Job-gang-gang-0','team-Job-gang','team/job/gang','kubernetes','team','','','',1,'',1789992800,1789996400,'succeeded');
INSERT INTO "runlens_spans" VALUES(8993514742959591907,'team-Job-gang-gang-1','team-Job-gang','team/job/gang','kubernetes','team','','','',1,'',1789992800,1789996400,'succeeded');
INSERT INTO "runlens_spans" VALUES(4359024357050692764,'team-Job-lr-1-lr-1-0','team-Job-lr-1','team/job/lr-1','kubernetes','team','','','',1,'',1789992800,1789996400,'succeeded');
CREATE TABLE runlens_tags (tag TEXT NOT NULL, at BIGINT NOT NULL, run BIGINT NOT NULL,
  PRIMARY KEY (tag, at, run)) WITHOUT ROWID;
INSERT INTO "runlens_tags" VALUES('any',1789992800,4359024357050692764);
INSERT INTO "runlens_tags" VALUES('any',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('existing',1789992800,4359024357050692764);
INSERT INTO "runlens_tags" VALUES('existing',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('kubernetes:team',1789992800,4359024357050692764);
INSERT INTO "runlens_tags" VALUES('kubernetes:team',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('label:role=leader',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('label:role=worker',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('label:seed=1',1789992800,4359024357050692764);
INSERT INTO "runlens_tags" VALUES('label:sweep=',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('label:sweep=lr',1789992800,4359024357050692764);
INSERT INTO "runlens_tags" VALUES('label:team=a',1789992800,4359024357050692764);
INSERT INTO "runlens_tags" VALUES('label:zone=a',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('label:zone=b',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('lifecycle:ended',1789992800,4359024357050692764);
INSERT INTO "runlens_tags" VALUES('lifecycle:ended',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('member:gang-0',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('member:gang-1',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('member:gang-2',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('member:lr-1-0',1789992800,4359024357050692764);
INSERT INTO "runlens_tags" VALUES('name:gang',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('name:lr-1',1789992800,4359024357050692764);
INSERT INTO "runlens_tags" VALUES('node:gpu-1',1789992800,4359024357050692764);
INSERT INTO "runlens_tags" VALUES('node:gpu-1',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('submitter:ada.at.example.com',1789992800,4359024357050692764);
INSERT INTO "runlens_tags" VALUES('text:team/job/gang',1789992800,8993514742959591907);
INSERT INTO "runlens_tags" VALUES('text:team/job/lr-1',1789992800,4359024357050692764);
CREATE TABLE runlens_tenants (namespace TEXT NOT NULL, uid TEXT NOT NULL, newest_run_at BIGINT NOT NULL,
  PRIMARY KEY (namespace, uid)) WITHOUT ROWID;
CREATE TABLE runlens_watches (system TEXT NOT NULL, namespace TEXT NOT NULL, began_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL, PRIMARY KEY (system, namespace, began_at)) WITHOUT ROWID;
INSERT INTO "runlens_watches" VALUES('kubernetes','',1790000000,1790000000);
CREATE INDEX runlens_texts ON runlens_tags (at, run, tag) WHERE substr(tag, 1, 5) = 'text:';
CREATE INDEX runlens_spans_by_end ON runlens_spans (ended_at, began_at);
CREATE INDEX runlens_sightings_by_end ON runlens_sightings (keep_until);
COMMIT;
PRAGMA user_version = 4;
