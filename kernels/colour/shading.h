/* Shading from the distance estimate. */
#pragma once

#include "kernels/colour/value.h"

/* From −1 to 1: how far the ground falls towards a lamp beyond the picture's top left corner. */
KERNEL_FN double facing_lamp(const struct camera *camera, const struct escape *escape)
{
    double out_x = escape->x * escape->dx + escape->y * escape->dy;
    double out_y = escape->y * escape->dx - escape->x * escape->dy;
    double lamp_x = camera->up_x - camera->right_x, lamp_y = camera->up_y - camera->right_y;
    if (camera->is_stretched) {
        double size = fabs(escape->x) + fabs(escape->y); /* any scale will do */
        sample_gradient(camera, escape, size, &out_x, &out_y);
        lamp_x = -1, lamp_y = 1;
    }
    double cosine = (out_x * lamp_x + out_y * lamp_y) /
                    sqrt((out_x * out_x + out_y * out_y) * (lamp_x * lamp_x + lamp_y * lamp_y));
    return fabs(cosine) <= 2 ? cosine : 0; /* not NaN */
}

KERNEL_FN struct shade shade_of(const struct scene *scene, const struct escape *escape)
{
    struct shade shade = { 1, 0 };
    if (scene->colouring.shading == SHADING_OFF)
        return shade;
    double pixels = distance_estimate(scene, escape);
    if (scene->colouring.shading == SHADING_DISTANCE) {
        shade.gain = (float)(1 - 1 / (1 + pixels * (2 + 4 * pixels)));
        return shade;
    }
    /* Level far from the set, and where its slopes are too fine for a pixel to show. */
    double heights = pixels * scene->samples / scene->camera.rows;
    double steepness = (1 - 1 / (1 + 4 * pixels)) / (1 + 12 * heights);
    return relief_shade((float)(steepness * facing_lamp(&scene->camera, escape)));
}
