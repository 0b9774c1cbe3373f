CREATE TABLE public.runlens_deliveries (
    sink text NOT NULL,
    id text NOT NULL,
    batch text NOT NULL,
    queued_at bigint NOT NULL,
    retry_at bigint NOT NULL,
    attempts bigint NOT NULL,
    event text NOT NULL
);
CREATE TABLE public.runlens_labels (
    run bigint NOT NULL,
    labels text NOT NULL
);
CREATE TABLE public.runlens_logs (
    run bigint NOT NULL,
    log text NOT NULL
);
CREATE TABLE public.runlens_marks (
    kind text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.runlens_namespaces (
    system text NOT NULL,
    name text NOT NULL
);
CREATE TABLE public.runlens_runs (
    id bigint NOT NULL,
    over_at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.runlens_schema (
    version bigint NOT NULL
);
CREATE TABLE public.runlens_sightings (
    name text NOT NULL,
    told_at bigint NOT NULL,
    keep_until bigint NOT NULL
);
CREATE TABLE public.runlens_sinks (
    sink text NOT NULL,
    busy_until bigint NOT NULL
);
CREATE TABLE public.runlens_spans (
    run bigint NOT NULL,
    id text NOT NULL,
    uid text NOT NULL,
    run_id text NOT NULL,
    system text NOT NULL,
    namespace text NOT NULL,
    local_queue text NOT NULL,
    cluster_queue text NOT NULL,
    accelerator text NOT NULL,
    gpus bigint NOT NULL,
    shared text NOT NULL,
    began_at bigint NOT NULL,
    ended_at bigint NOT NULL,
    fate text NOT NULL
);
CREATE TABLE public.runlens_tags (
    tag text NOT NULL,
    at bigint NOT NULL,
    run bigint NOT NULL
);
CREATE TABLE public.runlens_tenants (
    namespace text NOT NULL,
    uid text NOT NULL,
    newest_run_at bigint NOT NULL
);
CREATE TABLE public.runlens_watches (
    system text NOT NULL,
    namespace text NOT NULL,
    began_at bigint NOT NULL,
    ended_at bigint NOT NULL
);
INSERT INTO public.runlens_labels VALUES (8993514742959591907, '{"own":{"sweep":""},"of_some_pods":[{},{"role":"leader","zone":"a"},{"role":"worker","zone":"b"}]}');
INSERT INTO public.runlens_labels VALUES (4359024357050692764, '{"submitter":"Ada@example.com","own":{"seed":"1","sweep":"lr","team":"a"}}');
INSERT INTO public.runlens_marks VALUES ('recording', '');
INSERT INTO public.runlens_namespaces VALUES ('kubernetes', 'team');
INSERT INTO public.runlens_runs VALUES (8993514742959591907, 1789996400, '{"uid":"team-Job-gang","run_id":"team/job/gang","system":"kubernetes","namespace":"team","name":"gang","created_at":1789992800,"head":{"lifecycle":"ended","cause":"","reason":[{"text":"3 pods succeeded"}],"final":true,"completed_at":1789996400,"whole":true,"title":"gang","gpus_requested":1,"pods_total":3},"pods":[{"uid":"team-Job-gang-gang-2","name":"gang-2","node":"gpu-1","phase":"Succeeded","current":true,"finished":true,"gpus":1,"began_at":1789992800,"running_at":1789992800,"ended_at":1789996400,"fate":"succeeded"},{"uid":"team-Job-gang-gang-0","name":"gang-0","node":"gpu-1","role":"leader","phase":"Succeeded","current":true,"finished":true,"gpus":1,"began_at":1789992800,"running_at":1789992800,"ended_at":1789996400,"fate":"succeeded"},{"uid":"team-Job-gang-gang-1","name":"gang-1","node":"gpu-1","role":"worker","phase":"Succeeded","current":true,"finished":true,"gpus":1,"began_at":1789992800,"running_at":1789992800,"ended_at":1789996400,"fate":"succeeded"}],"nodes":["gpu-1"],"seen_at":1790000000,"group":"batch","kind":"Job","cluster_uid":"team-Job-gang","labels":{"own":{"sweep":""},"of_some_pods":[{},{"role":"leader","zone":"a"},{"role":"worker","zone":"b"}]}}');
INSERT INTO public.runlens_runs VALUES (4359024357050692764, 1789996400, '{"uid":"team-Job-lr-1","run_id":"team/job/lr-1","system":"kubernetes","namespace":"team","name":"lr-1","created_at":1789992800,"head":{"lifecycle":"ended","cause":"","reason":[{"text":"1 pod succeeded"}],"final":true,"completed_at":1789996400,"whole":true,"title":"lr-1","gpus_requested":1,"pods_total":1},"pods":[{"uid":"team-Job-lr-1-lr-1-0","name":"lr-1-0","node":"gpu-1","phase":"Succeeded","current":true,"finished":true,"gpus":1,"began_at":1789992800,"running_at":1789992800,"ended_at":1789996400,"fate":"succeeded"}],"nodes":["gpu-1"],"seen_at":1790000000,"group":"batch","kind":"Job","cluster_uid":"team-Job-lr-1","labels":{"submitter":"Ada@example.com","own":{"seed":"1","sweep":"lr","team":"a"}}}');
INSERT INTO public.runlens_schema VALUES (1);
INSERT INTO public.runlens_schema VALUES (2);
INSERT INTO public.runlens_schema VALUES (3);
INSERT INTO public.runlens_schema VALUES (4);
INSERT INTO public.runlens_spans VALUES (8993514742959591907, 'team-Job-gang-gang-2', 'team-Job-gang', 'team/job/gang', 'kubernetes', 'team', '', '', '', 1, '', 1789992800, 1789996400, 'succeeded');
INSERT INTO public.runlens_spans VALUES (8993514742959591907, 'team-Job-gang-gang-0', 'team-Job-gang', 'team/job/gang', 'kubernetes', 'team', '', '', '', 1, '', 1789992800, 1789996400, 'succeeded');
INSERT INTO public.runlens_spans VALUES (8993514742959591907, 'team-Job-gang-gang-1', 'team-Job-gang', 'team/job/gang', 'kubernetes', 'team', '', '', '', 1, '', 1789992800, 1789996400, 'succeeded');
INSERT INTO public.runlens_spans VALUES (4359024357050692764, 'team-Job-lr-1-lr-1-0', 'team-Job-lr-1', 'team/job/lr-1', 'kubernetes', 'team', '', '', '', 1, '', 1789992800, 1789996400, 'succeeded');
INSERT INTO public.runlens_tags VALUES ('any', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('existing', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('kubernetes:team', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('label:role=leader', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('label:role=worker', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('label:sweep=', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('label:zone=a', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('label:zone=b', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('lifecycle:ended', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('member:gang-0', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('member:gang-1', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('member:gang-2', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('name:gang', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('node:gpu-1', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('text:team/job/gang', 1789992800, 8993514742959591907);
INSERT INTO public.runlens_tags VALUES ('any', 1789992800, 4359024357050692764);
INSERT INTO public.runlens_tags VALUES ('existing', 1789992800, 4359024357050692764);
INSERT INTO public.runlens_tags VALUES ('kubernetes:team', 1789992800, 4359024357050692764);
INSERT INTO public.runlens_tags VALUES ('label:seed=1', 1789992800, 4359024357050692764);
INSERT INTO public.runlens_tags VALUES ('label:sweep=lr', 1789992800, 4359024357050692764);
INSERT INTO public.runlens_tags VALUES ('label:team=a', 1789992800, 4359024357050692764);
INSERT INTO public.runlens_tags VALUES ('lifecycle:ended', 1789992800, 4359024357050692764);
INSERT INTO public.runlens_tags VALUES ('member:lr-1-0', 1789992800, 4359024357050692764);
INSERT INTO public.runlens_tags VALUES ('name:lr-1', 1789992800, 4359024357050692764);
INSERT INTO public.runlens_tags VALUES ('node:gpu-1', 1789992800, 4359024357050692764);
INSERT INTO public.runlens_tags VALUES ('submitter:ada.at.example.com', 1789992800, 4359024357050692764);
INSERT INTO public.runlens_tags VALUES ('text:team/job/lr-1', 1789992800, 4359024357050692764);
INSERT INTO public.runlens_watches VALUES ('kubernetes', '', 1790000000, 1790000000);
ALTER TABLE ONLY public.runlens_deliveries
    ADD CONSTRAINT runlens_deliveries_pkey PRIMARY KEY (sink, id);
ALTER TABLE ONLY public.runlens_labels
    ADD CONSTRAINT runlens_labels_pkey PRIMARY KEY (run);
ALTER TABLE ONLY public.runlens_logs
    ADD CONSTRAINT runlens_logs_pkey PRIMARY KEY (run);
ALTER TABLE ONLY public.runlens_marks
    ADD CONSTRAINT runlens_marks_pkey PRIMARY KEY (kind, value);
ALTER TABLE ONLY public.runlens_namespaces
    ADD CONSTRAINT runlens_namespaces_pkey PRIMARY KEY (system, name);
ALTER TABLE ONLY public.runlens_runs
    ADD CONSTRAINT runlens_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runlens_schema
    ADD CONSTRAINT runlens_schema_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.runlens_sightings
    ADD CONSTRAINT runlens_sightings_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.runlens_sinks
    ADD CONSTRAINT runlens_sinks_pkey PRIMARY KEY (sink);
ALTER TABLE ONLY public.runlens_spans
    ADD CONSTRAINT runlens_spans_pkey PRIMARY KEY (run, id);
ALTER TABLE ONLY public.runlens_tags
    ADD CONSTRAINT runlens_tags_pkey PRIMARY KEY (tag, at, run);
ALTER TABLE ONLY public.runlens_tenants
    ADD CONSTRAINT runlens_tenants_pkey PRIMARY KEY (namespace, uid);
ALTER TABLE ONLY public.runlens_watches
    ADD CONSTRAINT runlens_watches_pkey PRIMARY KEY (system, namespace, began_at);
CREATE INDEX runlens_sightings_by_end ON public.runlens_sightings USING btree (keep_until);
CREATE INDEX runlens_spans_by_end ON public.runlens_spans USING btree (ended_at, began_at);
CREATE INDEX runlens_texts ON public.runlens_tags USING btree (at, run, tag) WHERE (substr(tag, 1, 5) = 'text:'::text);
