-- What a server with schema 1 stored, under the secret "the-secret-of-the-schema-1-fixture". It was killed with a lease and a claim.
INSERT INTO deployment VALUES (true, 'd654923c-279d-49e6-ae22-f2102c5fb836', '\x4fc446ded632b6304645f1a1ebed733ab44f3fc18201a7e0afb80315f6b5d866');
INSERT INTO credentials VALUES ('f96b896f-f044-4700-95a3-38576596b004', 'default', true,
    '\x4951a8c85dcefc69a2c0422aa24fb077b8457646258daf838ea9d0f920f1e47f',
    '\x0f22d105e7b41f6a960cf0caee45132025dce6e2d1a73a66b1660d63f39505ea54b038c0170c9e3dcf10113ff81cca10d5475649b4184a70e7f1f6f7', now());
INSERT INTO machines VALUES
    ('8b71058c-e138-49ff-a707-ed8c0cbe789c', 'desk', 'root', '', '', 'f96b896f-f044-4700-95a3-38576596b004', 'active',
     '\xb5f2fbe0525cf8961313368440160e6c6f415efbed6b577e65fb96e0c7b3a35f', now(),
     '\x99fdcf41f98e84aa1ec0534437c24a2f869a6876f8c84d95b2aa19d0192303b8',
     '\x0000000b7373682d6564323535313900000020444c61aa5d15888480076dde2b5c8acfe78f8ea8b0589fc2216fa94a7436245a', now()),
    ('997b1fe0-c5f1-432b-b60a-1eb2ac78f499', 'waiting', 'build', '/run/t.sock', '', 'f96b896f-f044-4700-95a3-38576596b004', 'pending',
     '\x1316eb660a9efe4c0eaca83ea58580dfdf7b55a27ee41196dba854039df1e082', now(), NULL, NULL, now());
INSERT INTO incarnations VALUES ('6b874f73-5aec-4150-ad5e-611cdcefb981', 'old', now(), now() + interval '1 hour');
INSERT INTO routes VALUES
    ('8b71058c-e138-49ff-a707-ed8c0cbe789c', 1, 1, '6b874f73-5aec-4150-ad5e-611cdcefb981', '9f9f2ca9-2c4c-40a1-b9cb-879f3155e143'),
    ('997b1fe0-c5f1-432b-b60a-1eb2ac78f499', 1, 0, NULL, NULL);
