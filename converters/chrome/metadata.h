/* What a Chrome trace holds beside its events. */
#pragma once

#include "chrome/parser.h"

/* Takes the host and the date, and keeps short values as properties. */
void chrome_take_metadata(struct builder *builder, struct argument value);

/* After the last event: notices times that count from 1970 themselves. */
void chrome_settle_date(struct builder *builder);
