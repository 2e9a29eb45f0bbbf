CREATE TABLE pens (id int PRIMARY KEY, size int, rate numeric, tilt float8);
CREATE TABLE hens (id int PRIMARY KEY, pen int, eggs int, mother int, grams numeric);
CREATE TABLE calls (hen int, loud int);
